"""Who may call: TLS, client certificates, bearer tokens, and what may listen where."""

import hashlib
import hmac
import ipaddress
from collections import deque
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import grpc

from fastsep.core.errors import AccessDenied
from fastsep.remote.channel import read_pems
from fastsep.remote.credentials import read_tokens
from fastsep.remote.settings import CannotStart, Settings
from fastsep.remote.status import status_of
from fastsep_server import telemetry

_OPEN_TO_PROBES = "/grpc.health.v1.Health/"


def require_safe(settings: Settings, ip: str, has_tokens: bool) -> None:
    """Refuse to be reachable from other machines without both TLS and authentication."""
    if settings.insecure or ipaddress.ip_address(ip).is_loopback:
        return
    missing = []
    if not settings.tls_cert:
        missing.append("TLS (--tls-cert and --tls-key)")
    if not (has_tokens or settings.tls_client_ca):
        missing.append("authentication (--token-file, FASTSEP_TOKEN or --tls-client-ca)")
    if missing:
        raise CannotStart(
            f"{ip} can be reached from other machines, so it needs {' and '.join(missing)}; "
            "pass --insecure only if something else guards the port"
        )


class Certificates:
    """What the server shows at a handshake, and whom it trusts. No TLS means no `credentials`."""

    def __init__(self, settings: Settings) -> None:
        self._files = ca, key, cert = settings.tls_client_ca, settings.tls_key, settings.tls_cert
        self._unfetched = deque[grpc.ServerCertificateConfiguration](maxlen=1)
        self.credentials: grpc.ServerCredentials | None = None
        if any(self._files):
            if not (cert and key):
                raise CannotStart("TLS needs both --tls-cert and --tls-key")
            self.credentials = grpc.dynamic_ssl_server_credentials(
                self._read(), self._fetch, require_client_authentication=ca is not None
            )

    def reload(self) -> None:
        """New connections get what the files hold now."""
        if self.credentials:
            self._unfetched.append(self._read())

    def _read(self) -> grpc.ServerCertificateConfiguration:
        ca_pem, key_pem, cert_pem = read_pems(*self._files)
        return grpc.ssl_server_certificate_configuration([(key_pem, cert_pem)], ca_pem)

    def _fetch(self) -> Any:
        """gRPC asks before each handshake, on a thread of its own. None means no change."""
        try:
            return self._unfetched.pop()
        except IndexError:
            return None


class TokenCheck(grpc.aio.ServerInterceptor):
    """Refuses every call but a health check unless it has a token, before its message is read."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._refusal: Any = grpc.stream_stream_rpc_method_handler(_refuse)
        self.reload()

    def reload(self) -> None:
        """A file with no token is an error, so this never turns the check off."""
        self.hashes = [_hashed(token) for token in read_tokens(self._file)]

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        details = handler_call_details
        if details.method.startswith(_OPEN_TO_PROBES) or self._admits(details.invocation_metadata):
            return await continuation(details)
        return self._refusal

    def _admits(self, metadata: Any) -> bool:
        scheme, _, token = dict(metadata or ()).get("authorization", "").partition(" ")
        offered = _hashed(token)
        matches = [hmac.compare_digest(offered, known) for known in self.hashes]
        return scheme.lower() == "bearer" and any(matches)


def _hashed(token: str) -> bytes:
    """Hashes all have one length, so comparing them does not give away a token's."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


async def _refuse(_: object, context: Any) -> None:
    telemetry.REFUSED.inc()
    telemetry.log("warning", "call refused for its token", peer=context.peer())
    await context.abort(*status_of(AccessDenied("the bearer token is missing or wrong")))
