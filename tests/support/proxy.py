"""A loopback proxy between the tool and the real API server, for faults and races."""

import gzip
import json
import socket
import ssl
import struct
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import urllib3


class Exchange(BaseHTTPRequestHandler):
    """One request. A rule may look at it, change `query`, and answer it with one of the faults below."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        """It speaks TLS to a client that does, since credentials are sent in no other way."""
        if self.request.recv(1, socket.MSG_PEEK) == b"\x16":
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def finish(self):
        super().finish()
        self.request.close()

    def handle_any(self):
        parts = urlsplit(self.path)
        seen = Seen(self, parts.path, dict(parse_qsl(parts.query)))
        self.server.seen.append(seen)
        with suppress(OSError):
            fault = self.server.rule(seen)
            (fault or relay)(seen)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any

    def log_message(self, *arguments):
        pass


class Seen:
    def __init__(self, handler, path, query):
        self.handler, self.path, self.query = handler, path, query
        self.method, self.headers = handler.command, dict(handler.headers)
        self.body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        self.upstream_status = None
        self.sent_bytes = 0

    @property
    def is_write(self):
        return self.method != "GET"

    @property
    def is_repair(self):
        return self.is_write and not self.path.endswith(("/events", "/leases", "/leases/olm-repair"))

    @property
    def identity(self):
        return (self.method, self.path, "resourceVersion" in self.query, "as=" in self.headers.get("Accept", ""))

    def forward(self):
        server = self.handler.server
        url = f"{server.upstream}{self.path}?{urlencode(self.query)}"
        answer = server.pool.request(self.method, url, self.body or None, headers=self.headers, decode_content=False)
        self.upstream_status = answer.status
        kept = ("Content-Type", "Content-Encoding", "Date", "Retry-After")
        return answer.status, answer.data, {key: answer.headers[key] for key in kept if key in answer.headers}

    def answer(self, status, body, headers=None, length=None):
        self.sent_bytes = len(body)
        self.handler.send_response_only(status)
        for key, value in ({"Date": self.handler.date_time_string()} | (headers or {})).items():
            self.handler.send_header(key, value)
        self.handler.send_header("Content-Length", str(len(body) if length is None else length))
        self.handler.end_headers()
        self.handler.wfile.write(body)


def relay(seen):
    seen.answer(*seen.forward())


def status(code, message="injected", **headers):
    body = json.dumps({"kind": "Status", "status": "Failure", "code": code, "message": message}).encode()
    return lambda seen: seen.answer(code, body, {key.replace("_", "-"): value for key, value in headers.items()})


def page(code, body=b"<html><h1>Bad Gateway</h1></html>"):
    return lambda seen: seen.answer(code, body, {"Content-Type": "text/html"})


def rewritten(edit):
    def fault(seen):
        code, body, headers = seen.forward()
        document = json.loads(gzip.decompress(body) if headers.pop("Content-Encoding", None) else body)
        seen.answer(code, json.dumps(edit(document)).encode(), headers)

    return fault


def reset(seen):
    seen.handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    seen.handler.close_connection = True
    seen.handler.connection.close()


def lost_reply(seen):
    seen.forward()
    reset(seen)


def cut_short(seen):
    code, body, headers = seen.forward()
    seen.answer(code, body[: len(body) // 2], headers, length=len(body))
    seen.handler.close_connection = True


def half_a_document(seen):
    """As `cut_short`, from a proxy that has made the length fit."""
    code, body, headers = seen.forward()
    seen.answer(code, body[: len(body) // 2], headers)


def hang(seen):
    seen.handler.server.closing.wait(60)
    seen.handler.close_connection = True


def trickle(seen):
    seen.answer(200, b"", length=10**6)
    for _ in range(1200):
        if seen.handler.server.closing.wait(0.05):
            break
        seen.handler.wfile.write(b" ")
    seen.handler.close_connection = True


def once(matches, action):
    """A rule that calls `action` at the first request that matches. It may return a fault."""
    lock, done = threading.Lock(), []

    def rule(seen):
        with lock:
            if done or not matches(seen):
                return None
            done.append(seen)
            outcome = action(seen)
        return outcome if callable(outcome) else None

    return rule


def after(matches, action, times=1):
    """A rule that calls `action` between the server's answer to a request and the client's getting it."""
    done = []

    def then(seen):
        answer = seen.forward()
        done.append(action())
        seen.answer(*answer)

    return lambda seen: then if matches(seen) and len(done) < times else None


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, plane):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"https://{self.address}"
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(plane.ca, plane.ca.with_suffix(".key"))
        self.upstream = plane.url
        self.pool = urllib3.PoolManager(ca_certs=str(plane.ca), retries=False, timeout=120, maxsize=16)
        self.rule = lambda seen: None
        self.seen = []
        self.closing = threading.Event()

    def handle_error(self, request, address):
        """A client that walks away is expected here."""


@contextmanager
def proxy_to(plane):
    with Proxy(plane) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.closing.set()
            proxy.shutdown()
            proxy.pool.clear()
