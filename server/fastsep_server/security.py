"""Who may call: TLS, client certificates, bearer tokens, and what may listen where."""

import asyncio
import hashlib
import hmac
import ipaddress
import re
import ssl
from collections import deque
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import grpc

from fastsep.core.errors import AccessDenied
from fastsep.remote.channel import read_pems
from fastsep.remote.credentials import read_tokens
from fastsep.remote.status import Status, status_of
from fastsep_server import telemetry
from fastsep_server.settings import CannotStart, Settings

_OPEN_TO_PROBES = "/grpc.health.v1.Health/"
_HANDSHAKE_SECONDS = 30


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


class _ReloadingContext(ssl.SSLContext):
    """Hands each new connection to the context that was read last.

    A context that was changed in place would keep its old authorities, and resume old sessions.
    """

    def read(self, client_ca: Path | None, key: Any, cert: Any) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(cert, key)
            if client_ca:
                context.load_verify_locations(client_ca)
                context.verify_mode = ssl.CERT_REQUIRED
        except OSError as error:
            raise CannotStart(f"cannot serve HTTPS with {cert} and {key}: {error}") from None
        self._latest = context

    def wrap_bio(self, *args: Any, **kwargs: Any) -> ssl.SSLObject:
        return self._latest.wrap_bio(*args, **kwargs)


class Certificates:
    """What the server shows at a handshake, and whose client certificates it trusts."""

    def __init__(self, settings: Settings) -> None:
        self._files = settings.tls_client_ca, settings.tls_key, settings.tls_cert
        if any(self._files) and not (settings.tls_cert and settings.tls_key):
            raise CannotStart("TLS needs both --tls-cert and --tls-key")
        self._unfetched = deque[grpc.ServerCertificateConfiguration](maxlen=1)
        self._in_order = asyncio.Lock()
        has_https = settings.http_port is not None and settings.tls_cert is not None
        self.for_http = _ReloadingContext(ssl.PROTOCOL_TLS_SERVER) if has_https else None

    async def load(self) -> grpc.ServerCredentials | None:
        """The credentials to listen with, or None if there is no TLS."""
        if not any(self._files):
            return None
        client_ca = self._files[0]
        return grpc.dynamic_ssl_server_credentials(
            await self._read(), self._fetch, require_client_authentication=client_ca is not None
        )

    async def reload(self) -> None:
        """New connections get what the files hold now."""
        if any(self._files):
            async with self._in_order:
                self._unfetched.append(await self._read())

    async def _read(self) -> grpc.ServerCertificateConfiguration:
        ca_pem, key_pem, cert_pem = read_pems(*self._files)
        if fault := await _handshake_fault(ca_pem, key_pem, cert_pem):
            files = " and ".join(sorted({str(file) for file in self._files if file}))
            raise CannotStart(
                f"gRPC cannot serve TLS with {files}: {fault}. It needs a certificate that is "
                "valid now, for a key of type RSA (not RSA-PSS), P-256 or P-384"
            )
        if self.for_http:
            self.for_http.read(*self._files)
        return grpc.ssl_server_certificate_configuration([(key_pem, cert_pem)], ca_pem)

    def _fetch(self) -> Any:
        """gRPC asks before each handshake, on a thread of its own. None means no change."""
        try:
            return self._unfetched.pop()
        except IndexError:
            return None


async def _handshake_fault(ca_pem: bytes | None, key_pem: bytes, cert_pem: bytes) -> str | None:
    """Why a gRPC client cannot shake hands with a gRPC server that has these, if it cannot.

    Python's `ssl` accepts keys that gRPC's BoringSSL cannot use, and a running server reports no
    error for them. So they are tried on a server of their own, which offers nothing, on loopback.
    """
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    try:
        credentials = grpc.ssl_server_credentials([(key_pem, cert_pem)], ca_pem)
        port = server.add_secure_port("127.0.0.1:0", credentials)
    except RuntimeError:
        return "it cannot load them"
    await server.start()
    own_certificate = b"".join(cert_pem.partition(b"-----END CERTIFICATE-----")[:2])
    trust = grpc.ssl_channel_credentials(own_certificate + b"\n")
    direct = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    try:
        async with grpc.aio.secure_channel(f"127.0.0.1:{port}", trust, direct) as channel:
            method: Any = channel.unary_unary("/none/None")
            await method(b"", timeout=_HANDSHAKE_SECONDS)
    except grpc.aio.AioRpcError as failure:
        # After a good handshake the call fails too: for the host's name, or for its method.
        if cause := re.search("(tls |ssl )?handshake.*", failure.details() or "", re.IGNORECASE):
            return cause[0]
        if failure.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            return "the handshake did not end"
    finally:
        await server.stop(None)
    return None


class TokenCheck(grpc.aio.ServerInterceptor):
    """Refuses every call but a health check unless it has a token, before its message is read."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._refusal: Any = grpc.stream_stream_rpc_method_handler(_refuse)
        self.reload()

    def reload(self) -> None:
        """Read the tokens. A file with none is an error, so a reload never turns the check off."""
        self.hashes = [_hashed(token) for token in read_tokens(self._file)]

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        details = handler_call_details
        authorization = dict(details.invocation_metadata or ()).get("authorization", "")
        if details.method.startswith(_OPEN_TO_PROBES) or self.admits(authorization):
            return await continuation(details)
        return self._refusal

    def admits(self, authorization: str) -> bool:
        """Whether a call with this header may go on. A server without tokens admits all."""
        if not self.hashes:
            return True
        scheme, _, token = authorization.partition(" ")
        offered = _hashed(token)
        matches = [hmac.compare_digest(offered, known) for known in self.hashes]
        return scheme.lower() == "bearer" and any(matches)


def _hashed(token: str) -> bytes:
    """Hashes all have one length, so comparing them does not give away a token's."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def token_refusal(peer: str) -> Status:
    """Count and log a call with a bad token, and give its status."""
    telemetry.REFUSED.inc()
    telemetry.log("warning", "call refused for its token", peer=peer)
    return status_of(AccessDenied("the bearer token is missing or wrong"))


async def _refuse(_: object, context: Any) -> None:
    await context.abort(*token_refusal(context.peer()))
