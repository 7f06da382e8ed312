"""One HTTP exchange, with httpx's errors and the service's problems turned into ours."""

import logging
import math
import os
import ssl
import sys
import time
import weakref
from contextlib import suppress
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from typing import Any

import ptxd
from ptxd import _local_service
from ptxd.errors import AccessDenied, CompileError, KernelError, PtxdError, RequestError, ServiceUnreachable

# httpx would load its own command line, which takes longer than the rest of it and all of ptxd together.
_hides_command = "httpx" not in sys.modules
if _hides_command:
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
import httpx  # noqa: E402

if _hides_command:
    del sys.modules["httpx._main"]

_ERRORS = {
    "compile_error": CompileError,
    "compile_timeout": CompileError,
    "compiler_crashed": CompileError,
    "kernel_error": KernelError,
    "kernel_fault": KernelError,
    "launch_timeout": KernelError,
}
_DEFAULT_RETRY_S = 30
_SHORTEST_PAUSE_S = 0.1
# The service closes an idle connection after 5 s, and a request sent at that moment would be lost.
_KEEPALIVE_S = 3

# httpx logs every request at INFO. A program's log should have its own requests, and not its kernels'.
_is_ours = ContextVar("is_ours", default=False)
logging.getLogger("httpx").addFilter(lambda _: not _is_ours.get())


class Transport:
    def __init__(self, url: str | None, api_key: str | None) -> None:
        given = (url or os.environ.get("PTXD_URL", "")).strip().rstrip("/")
        self._url = f"http://{given}" if given and "://" not in given else given
        self.headers = {"User-Agent": f"ptxd/{ptxd.__version__}"}
        if key := (api_key or os.environ.get("PTXD_API_KEY", "")).strip():
            if not (key.isascii() and key.isprintable()):
                raise ServiceUnreachable("the API key has characters that a header cannot hold")
            self.headers["Authorization"] = f"Bearer {key}"
        self.retry_s = _retry_s()
        self._http, self._pid = self._new_http(), os.getpid()

    def _new_http(self) -> httpx.Client:
        # The service bounds each request's time itself. A proxy could not reach a private one.
        # Plain HTTP has no certificate to check, and loading the authorities would only cost time.
        http = httpx.Client(
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_keepalive_connections=20, keepalive_expiry=_KEEPALIVE_S),
            trust_env=not self.is_private,
            verify=not (self.is_private or self._url.startswith("http://")),
        )
        # Threads, old contexts and exit handlers share a transport, so none of them can close it.
        weakref.finalize(self, http.close).atexit = False
        return http

    @property
    def is_private(self) -> bool:
        return not self._url

    @property
    def url(self) -> str:
        return self._url or _local_service.private_url()

    @property
    def description(self) -> str:
        return "a private service, since PTXD_URL is not set" if self.is_private else public(self._url)

    @property
    def is_started(self) -> bool:
        """False if a request would first have to start a private service."""
        return not self.is_private or _local_service.is_running()

    @staticmethod
    def ssl_context() -> ssl.SSLContext:
        """Trusts what the requests trust, for a connection that httpx does not make."""
        return httpx.create_ssl_context()

    def request(
        self, method: str, path: str, headers: dict[str, str] | None = None, **body: Any
    ) -> httpx.Response:
        """A successful reply. A busy service is asked again when it says, for up to `retry_s` in all."""
        url, patience = self.url, self.retry_s
        while True:
            reply = self._exchange(method, url, path, headers or {}, body)
            if reply.is_success and _media_type(reply) != "text/html":
                return reply
            pause = _retry_after(reply)
            if pause is None or pause > patience:
                raise self._refusal(url, reply)
            patience -= pause
            time.sleep(pause)

    def request_patiently(
        self, method: str, path: str, headers: dict[str, str], **body: Any
    ) -> httpx.Response:
        """For a request that may be repeated, to a service that has answered before and may be restarting."""
        deadline = time.monotonic() + (0 if self.is_private else self.retry_s)
        while True:
            try:
                return self.request(method, path, headers, **body)
            except ServiceUnreachable as error:
                # Its subclasses are answers.
                if type(error) is not ServiceUnreachable or time.monotonic() > deadline:
                    raise
            time.sleep(2 * _SHORTEST_PAUSE_S)

    def _exchange(
        self, method: str, url: str, path: str, headers: dict[str, str], body: dict[str, Any]
    ) -> httpx.Response:
        if self._pid != os.getpid():
            # On the connections that it inherited, a forked child could read its parent's replies.
            self._http, self._pid = self._new_http(), os.getpid()
        token = _is_ours.set(True)
        try:
            return self._http.request(method, url + path, headers=self.headers | headers, **body)
        except (httpx.ReadError, httpx.RemoteProtocolError) as error:
            what = f"the connection to {public(url)} broke before a whole reply came"
            raise ServiceUnreachable(f"{what}: {error}; the request may have been carried out") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            advice = "" if self.is_private else "; start one with `ptxd serve`, or correct PTXD_URL"
            if "WRONG_VERSION_NUMBER" in str(error):
                advice = "; that port has no TLS, and `ptxd serve` alone speaks only http://"
            raise ServiceUnreachable(f"no service answers at {public(url)}: {error}{advice}") from None
        finally:
            _is_ours.reset(token)

    def _refusal(self, url: str, reply: httpx.Response) -> PtxdError:
        problem = _problem(reply)
        if reply.status_code == 401 or (reply.status_code == 403 and not problem):
            return self.access_denied(url)
        path = httpx.URL(url).path
        if problem.get("code") == "not_found" and path != "/" and f" {path}/v1/" in problem["detail"]:
            # The service saw the prefix, so no proxy takes it off. Its hint would name the route asked for.
            problem["hint"] = f"remove `{path}` from the end of the service's URL, or of PTXD_URL"
        if problem:
            return _ERRORS.get(problem["code"], RequestError)(problem)
        return not_ptxd(url, reply.status_code)

    def access_denied(self, url: str) -> AccessDenied:
        if "Authorization" in self.headers:
            return AccessDenied(f"{public(url)} refuses the API key; correct PTXD_API_KEY")
        return AccessDenied(f"{public(url)} needs an API key; set PTXD_API_KEY")

    def close(self) -> None:
        self._http.close()


def not_ptxd(url: str, status: int) -> ServiceUnreachable:
    return ServiceUnreachable(f"{public(url)} answers {status}, but not as ptxd; check PTXD_URL")


def public(url: str) -> str:
    """A URL without its password, for messages."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def _retry_s() -> float:
    given = os.environ.get("PTXD_RETRY_S") or _DEFAULT_RETRY_S
    with suppress(ValueError):
        if 0 <= float(given) <= math.inf:
            return float(given)
    raise ServiceUnreachable(f"PTXD_RETRY_S is {given!r}, but must be a number of seconds")


def _media_type(reply: httpx.Response) -> str:
    return str(reply.headers.get("content-type", "")).partition(";")[0]


def _problem(reply: httpx.Response) -> dict[str, Any]:
    """The service's problem document. A proxy's has no `code`, and counts as none."""
    if _media_type(reply) == "application/problem+json":
        with suppress(ValueError, TypeError):
            if "code" in (problem := dict(reply.json())):
                return problem
    return {}


def _retry_after(reply: httpx.Response) -> float | None:
    """The seconds to wait before the request may be sent again."""
    # A machine with no GPU will have none in a moment either, and a lost worker may have run the kernel.
    if reply.status_code not in (429, 503) or _problem(reply).get("code") in ("no_gpu", "worker_lost"):
        return None
    given = reply.headers.get("retry-after", "").strip()
    try:
        pause = int(given) if given.isdigit() else parsedate_to_datetime(given).timestamp() - time.time()
    except ValueError:
        return None
    return max(pause, _SHORTEST_PAUSE_S)
