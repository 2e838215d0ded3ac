"""One HTTP exchange with the API server, with a hard limit on its time."""

import codecs
import json
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode

from urllib3 import BaseHTTPResponse, HTTPHeaderDict, PoolManager, Timeout
from urllib3.exceptions import HTTPError, NewConnectionError, ProxyError
from urllib3.exceptions import TimeoutError as SocketTimeout

from repair.gateway.clock import ServerClock
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.retry import Attempt, T
from repair.model.fields import Json, embedded
from repair.model.urls import without_credentials
from repair.version import __version__

#: Gives the value of the Authorization header. It is told when the server has refused the last one.
Credentials = Callable[[bool], str]
#: Gives the further headers of a request. A name may come several times, and a caller may renew a value.
Headers = Callable[[], Sequence[tuple[str, str]]]
#: While the server refuses every credential, as for a revoked user, a new one is asked for this often, in seconds.
_RENEWAL_INTERVAL = 30
_SECRET_HEADERS = ("authorization", "cookie")
_CHUNK = 1 << 18
_LONGEST_ERROR_PAGE = 1 << 16


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, str] = field(default_factory=dict)
    body: Json | None = None
    accept: str = "application/json"
    #: The user to impersonate for this one request.
    user: str = ""


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a daemon thread, which can be abandoned. A pool's threads are joined at exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Transport:
    def __init__(self, server: str, pool: PoolManager, credentials: Credentials, headers: Headers) -> None:
        self.server = without_credentials(server.rstrip("/"))
        # As with kubectl, no credential travels unencrypted, even on loopback.
        self._is_https = self.server.startswith("https://")
        self._pool = pool
        self._credentials = credentials
        self._common_headers = headers
        # Refreshing credentials is not thread-safe.
        self._refreshing = threading.RLock()
        self._next_renewal = 0.0
        self._clock = ServerClock()
        self.now = self._clock.now

    def send(
        self, request: Request, attempt: Attempt, read: Callable[[Iterator[str]], T], abort: Callable[[], str]
    ) -> T:
        """Hands a successful answer's text to `read`. Gives up early when `abort` gives a reason."""
        if why := abort():
            raise Stopped(why)
        deadline = time.monotonic() + attempt.seconds
        # No socket option bounds a name look-up, a credential plugin or headers that trickle.
        exchange = in_background(lambda: self._exchange(request, attempt, deadline, read))
        while not wait([exchange], timeout=0.05).done:
            if why := abort():
                raise Stopped(why)
            if time.monotonic() >= deadline:
                raise self._timed_out()
        return exchange.result()

    def _exchange(self, request: Request, attempt: Attempt, deadline: float, read: Callable[[Iterator[str]], T]) -> T:
        authorization = self._authorization() if self._is_https else ""
        if time.monotonic() >= deadline:
            # The caller has given up, and must not be surprised by a late write.
            raise self._timed_out()
        try:
            response = self._pool.request(
                request.method,
                self.server + request.path + (f"?{urlencode(request.query)}" if request.query else ""),
                body=None if request.body is None else json.dumps(request.body).encode(),
                headers=self._headers(request, authorization),
                timeout=Timeout(connect=attempt.silence, read=attempt.silence),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            # That drops a connection with an unread answer on it. One that was read to its end is back in the pool.
            with closing(response):
                if not 200 <= response.status < 300:
                    raise self._refusal(response, authorization)
                received, self._next_renewal = time.monotonic(), 0.0
                result = read(self._text(response, deadline, "watch" in request.query))
            if "Date" not in response.headers:
                raise ValueError("it has no Date header")
            self._clock.observe(response.headers["Date"], received)
            return result
        except (HTTPError, HTTPException, OSError) as error:
            raise self._broken(error) from None
        except ValueError as error:
            reason = "it is not JSON, or was cut short" if isinstance(error, json.JSONDecodeError) else error
            raise ApiFailure(f"the answer from {self.server} is unusable: {reason}", retryable=True) from None

    def _headers(self, request: Request, authorization: str) -> HTTPHeaderDict:
        given = self._common_headers()
        headers = HTTPHeaderDict([each for each in given if self._is_https or each[0].lower() not in _SECRET_HEADERS])
        own: dict[str, Any] = {
            "User-Agent": f"olm-repair/{__version__}",
            "Accept": request.accept,
            "Accept-Encoding": "gzip",
            "Content-Type": request.body is not None
            and f"application/{'merge-patch+json' if request.method == 'PATCH' else 'json'}",
            "Impersonate-User": request.user,
            "Authorization": authorization,
        }
        headers.update({name: value for name, value in own.items() if value})
        return headers

    def _authorization(self, renew: bool = False) -> str:
        try:
            with self._refreshing:
                value = self._credentials(renew).strip()
        except Exception as error:  # A client's refresh hook is the caller's code.
            raise ApiFailure(f"could not get credentials: {error}") from None
        if not (value.isascii() and value.isprintable()):
            # The HTTP library's own complaint would quote the token.
            raise ApiFailure("the token holds characters that a header cannot carry")
        return value

    def _is_renewed(self, refused: str) -> bool:
        """Whether there is another credential to try. Requests that were refused together share one renewal."""
        with self._refreshing:
            is_due = self._authorization() == refused and time.monotonic() >= self._next_renewal
            if is_due:
                self._next_renewal = time.monotonic() + _RENEWAL_INTERVAL
            return self._authorization(renew=is_due) != refused

    def _text(self, response: BaseHTTPResponse, deadline: float, as_it_comes: bool) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        read = response.read1 if as_it_comes else response.read
        while chunk := read(_CHUNK, decode_content=True):
            if time.monotonic() >= deadline:
                raise self._timed_out()
            yield decoder.decode(chunk)

    def _refusal(self, response: BaseHTTPResponse, authorization: str) -> ApiFailure:
        status = response.status
        body = embedded(response.read(_LONGEST_ERROR_PAGE, decode_content=True).decode(errors="replace"))
        cut_short = body is None and "json" in response.headers.get("Content-Type", "")
        if body is None or body.text("kind") != "Status":
            body = None
        elif "Date" in response.headers:
            self._clock.observe(response.headers["Date"], time.monotonic())
        if status == 401:
            cause = "the token has expired or is invalid" if self._is_https else "they are sent only over https"
            return ApiFailure(
                f"{self.server} refused the credentials (401 Unauthorized): {cause}",
                status,
                retryable=self._is_https and self._is_renewed(authorization),
            )
        said = body.text("message") if body else f"{response.reason}, and not from the Kubernetes API"
        retry_after = response.headers.get("Retry-After", "")
        return ApiFailure(
            f"the server answered {status}: {said}",
            status,
            retryable=status in (408, 429) or status >= 500 or (status == 404 and cut_short),
            retry_after=int(retry_after) if retry_after.isdecimal() else 0,
            body=body,
        )

    def _timed_out(self) -> ApiFailure:
        return ApiFailure(f"{self.server} did not answer in time", retryable=True)

    def _broken(self, error: Exception) -> ApiFailure:
        cause: BaseException = error
        while inner := cause.__cause__ or next((each for each in cause.args if isinstance(each, Exception)), None):
            cause = inner
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ApiFailure(f"the certificate of {self.server} is not trusted: {cause.verify_message}")
        detail = getattr(cause, "strerror", None) or cause
        if isinstance(error, ProxyError):
            return ApiFailure(f"cannot connect to {self.server} through its proxy: {detail}", retryable=True)
        if isinstance(error, NewConnectionError):
            return ApiFailure(f"cannot connect to {self.server}, which is unreachable: {detail}", retryable=True)
        if isinstance(error, SocketTimeout | TimeoutError):
            return self._timed_out()
        return ApiFailure(f"the connection to {self.server} broke: {detail}", retryable=True)
