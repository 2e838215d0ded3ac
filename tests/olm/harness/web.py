"""A small HTTPS server of fixed answers."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content_type, body = self.server.pages.get(self.path.partition("?")[0], (None, b"{}"))
        self.send_response(200 if content_type else 404)
        self.send_header("Content-Type", content_type or "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def server_bind(self):
        # The API server may give a Service the address that an earlier one had.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        # The usual one looks up the address's name, and there is no DNS here.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def handle_error(self, *_):
        """Clients hang up whenever a certificate changes or a controller is killed."""


@contextmanager
def https_server(address, tls, pages):
    """Yields `host:port`. `pages` maps a path to its content type and body, and may change while it is served."""
    with Server(address, Handler) as server:
        server.pages = pages
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield "{}:{}".format(*server.server_address)
        finally:
            server.shutdown()
