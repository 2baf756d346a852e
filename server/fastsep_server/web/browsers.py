"""Keeping websites from reaching the server through its user's browser.

A site can send a request to any address, and the browser then names the site in `Origin`. It can
also point its own host name at the server's address (DNS rebinding), and that shows in `Host`.
"""

import ipaddress
import re

from grpc import StatusCode
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fastsep.core.names import show
from fastsep_server.calls import Failure
from fastsep_server.settings import CannotStart, Settings
from fastsep_server.web.errors import error_response

_NAME = r"[a-z0-9_.-]+|\[[0-9a-f:.]+\]"
_HOST = re.compile(rf"({_NAME})(:[0-9]+)?")
_ORIGIN = re.compile(rf"https?://({_NAME})(:[0-9]+)?")

# Scripts, styles and calls only from this server, none of them inline, and no framing.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),  # so that the page is never older than its server
]


def allowed_origins(settings: Settings) -> list[str]:
    """Those of --allow-origin, spelled as a browser sends them."""
    origins = [origin.lower().removesuffix("/") for origin in settings.allow_origin or ()]
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise CannotStart(
                f"--allow-origin takes a scheme and a host, as in https://example.org, "
                f"not {show(origin)}"
            )
    return [o.removesuffix(":443" if o.startswith("https") else ":80") for o in origins]


def _allowed_hosts(settings: Settings) -> set[str]:
    hosts = {host.lower() for host in settings.allow_host or ()}
    for host in hosts:
        if not re.fullmatch(_NAME, host):
            raise CannotStart(
                f"--allow-host takes a host name with no scheme or port, not {show(host)}"
            )
    return {"localhost", settings.host.lower(), *hosts}


class BrowserGuard:
    """Refuses a foreign Host or Origin, and tells browsers what the server's pages may do."""

    def __init__(self, app: ASGIApp, settings: Settings, ip: str) -> None:
        self._app = app
        self._hosts = _allowed_hosts(settings)
        self._origins = allowed_origins(settings)
        self._is_public = not ipaddress.ip_address(ip).is_loopback
        # Under a name that is not the server's, its certificate fails in the browser.
        self._takes_any_host = self._is_public and settings.tls_cert is not None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self._app
        if reason := self.refusal(Headers(scope=scope)):
            app = error_response(Failure(StatusCode.PERMISSION_DENIED, reason))
        await app(scope, receive, send_with_headers)

    def refusal(self, headers: Headers) -> str | None:
        """Why a request with these headers is refused, if it is."""
        host = headers.get("host", "").lower()
        if not (self._takes_any_host or self._is_own(host)):
            return f"the server does not answer to the host {show(host)}; see --allow-host"
        origin = headers.get("origin")
        if origin not in (None, f"http://{host}", f"https://{host}", *self._origins):
            return f"pages of {show(origin)} may not call this server; see --allow-origin"
        return None

    def _is_own(self, host: str) -> bool:
        """Any port will do, since a tunnel or a container may change it."""
        if not (match := _HOST.fullmatch(host)):
            return False
        if match[1] in self._hosts:
            return True
        try:
            address = ipaddress.ip_address(match[1].strip("[]"))
        except ValueError:
            return False
        return self._is_public or address.is_loopback
