"""Opening a gRPC channel: addresses, credentials, balancing and transport settings."""

from __future__ import annotations

import ipaddress
import json
import math
import os
import re
import socket
import ssl
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from fastsep.core.errors import AccessDenied, ServerUnavailable
from fastsep.core.names import each, show
from fastsep.remote.chunks import CHUNK_BYTES
from fastsep.remote.credentials import read_credential, read_tokens
from fastsep.remote.rpcs import SERVICE, Rpc

DEFAULT_PORT = 50051
WINDOW_BYTES = 4 * 2**20
# How often a client in use counts the addresses of its server's name.
_RECOUNT_SECONDS = 10

_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    # Pass over replicas that are warming up or draining.
    "healthCheckConfig": {"serviceName": SERVICE},
    "methodConfig": [
        {
            "name": [{"service": SERVICE}],
            "retryPolicy": {
                "maxAttempts": 3,
                "initialBackoff": "0.01s",
                "maxBackoff": "0.1s",
                "backoffMultiplier": 3,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}
# For both ends. gRPC's own estimate of the window starts small, and takes many calls to grow.
TRANSPORT = {
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": WINDOW_BYTES,
    "grpc.http2.max_frame_size": 4 * 2**20,
    "grpc.enable_channelz": 0,
}
_OPTIONS = {
    **TRANSPORT,
    "grpc.service_config": json.dumps(_SERVICE_CONFIG),
    "grpc.service_config_disable_resolution": 1,
    # The server bounds its answers.
    "grpc.max_receive_message_length": -1,
    # gRPC silently stops retrying a request that is larger than this.
    "grpc.per_rpc_retry_buffer_size": CHUNK_BYTES,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    # Without pings, a call to a replica that has frozen or lost power would wait for ever.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
    # Otherwise a new channel inherits the back-off of an old one to the same address.
    "grpc.use_local_subchannel_pool": 1,
}


@dataclass(frozen=True)
class Endpoint:
    """Where to connect and as whom: plain values, which survive pickle and fork."""

    addresses: tuple[tuple[str, int], ...]
    tls: bool | None
    tls_ca: Path | None
    client_cert: Path | None
    client_key: Path | None
    server_name: str | None
    token_file: Path | None
    token: str | None = field(repr=False)

    def __str__(self) -> str:
        return ",".join(join_address(*address) for address in self.addresses)


def split_addresses(addresses: str | Sequence[str]) -> tuple[tuple[str, int], ...]:
    """The host and port of each address. One string may hold several, with commas between."""
    listed = list(each(addresses))
    if not all(isinstance(address, str) for address in listed):
        raise _no_address(addresses)
    return tuple(_split(address.strip()) for address in ",".join(listed).split(","))


def _split(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:dns:///)?(?:\[([\w:.]+)\]|([\w.-]+))(?::(\d{1,5}))?", address)
    if not match or address.isdigit() or not 0 < (port := int(match[3] or DEFAULT_PORT)) < 65536:
        raise _no_address(address)
    return match[1] or match[2], port


def _no_address(value: object) -> ServerUnavailable:
    return ServerUnavailable(f"{show(value)} is not an address such as localhost:50051")


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def resolve(host: str) -> list[str]:
    """The IP addresses of a host, those of version 4 first."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ServerUnavailable(f"cannot find the host {show(host)}: {error}") from None
    return sorted({str(entry[4][0]) for entry in found}, key=lambda ip: (":" in ip, ip))


def _replicas_of(host: str) -> list[str]:
    """A host's addresses of one IP version, since a replica may have one of each."""
    ips = resolve(host)
    return [ip for ip in ips if ":" not in ip] or ips


def _is_literal(host: str) -> bool:
    """Whether a host stands for one address, whatever DNS may say."""
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return host == "localhost"


def is_loopback(host: str) -> bool:
    """Whether a host is localhost or a loopback address. DNS is not asked, as it could lie."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def uses_tls(endpoint: Endpoint, has_token: bool) -> bool:
    """TLS is on if anything asks for it, and whenever a token would leave this machine."""
    if endpoint.tls is not None:
        return endpoint.tls
    local = all(is_loopback(host) for host, _ in endpoint.addresses)
    asked = endpoint.tls_ca or endpoint.client_cert or endpoint.server_name
    return bool(asked) or (has_token and not local)


class Channel:
    """An open channel, which belongs to the process that opened it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.pid = os.getpid()
        self._endpoint = endpoint
        self.metadata = self._first_metadata = _metadata(endpoint)
        options = dict(_OPTIONS)
        # gRPC would send even 127.0.0.1 to http_proxy, and would name a list to it as one host.
        if len(endpoint.addresses) > 1 or is_loopback(endpoint.addresses[0][0]):
            options["grpc.enable_http_proxy"] = 0
        if endpoint.server_name or len(endpoint.addresses) > 1:
            # This is the name that gRPC looks for in certificates.
            first = join_address(*endpoint.addresses[0])
            options["grpc.default_authority"] = endpoint.server_name or first
        target = _target(endpoint)
        settings = list(options.items())
        if uses_tls(endpoint, bool(self.metadata)):
            if (endpoint.client_cert is None) != (endpoint.client_key is None):
                raise AccessDenied("a client certificate and its key must be given together")
            pems = read_pems(endpoint.tls_ca, endpoint.client_key, endpoint.client_cert)
            credentials = grpc.ssl_channel_credentials(*pems)
            self._channel = grpc.secure_channel(target, credentials, settings)
        else:
            self._channel = grpc.insecure_channel(target, settings)
        self._methods: dict[str, Any] = {}
        self._replicas = target.count(",") + 1
        # gRPC looks a single name up by itself, and does not tell how many addresses it found.
        is_name = len(endpoint.addresses) == 1 and not _is_literal(endpoint.addresses[0][0])
        self._next_count = 0.0 if is_name else math.inf
        self.replicas()

    def replicas(self) -> int:
        """How many addresses calls go to. A name is looked up on the side, so no call waits."""
        if time.monotonic() >= self._next_count:
            self._next_count = time.monotonic() + _RECOUNT_SECONDS
            threading.Thread(target=self._count_replicas, daemon=True).start()
        return self._replicas

    def _count_replicas(self) -> None:
        with suppress(ServerUnavailable):  # behind a proxy, only the proxy may know the name
            self._replicas = len(_replicas_of(self._endpoint.addresses[0][0]))

    def method(self, rpc: Rpc) -> Any:
        """The callable of an RPC, which takes serialized requests."""
        if (method := self._methods.get(rpc.name)) is None:
            ends = ("stream" if s else "unary" for s in (rpc.sends_stream, rpc.returns_stream))
            method = self._methods[rpc.name] = getattr(self._channel, "_".join(ends))(
                rpc.path, response_deserializer=rpc.response.FromString
            )
        return method

    def renew_token(self) -> bool:
        """Read the token again. True if it has been rotated, so that a refused call may pass."""
        if self._endpoint.token_file:
            self.metadata = _metadata(self._endpoint)
        return self.metadata != self._first_metadata

    def close(self) -> None:
        self._channel.close()


def _metadata(endpoint: Endpoint) -> tuple[tuple[str, str]] | None:
    tokens = read_tokens(endpoint.token_file, endpoint.token)
    return (("authorization", f"Bearer {tokens[0]}"),) if tokens else None


def _target(endpoint: Endpoint) -> str:
    if len(endpoint.addresses) == 1:
        return f"dns:///{endpoint}"
    # gRPC takes a list only as IP addresses of one version.
    addresses = [(ip, port) for host, port in endpoint.addresses for ip in _replicas_of(host)]
    if not any(":" in ip for ip, _ in addresses):
        return "ipv4:" + ",".join(join_address(*address) for address in addresses)
    mapped = (join_address(ip if ":" in ip else f"::ffff:{ip}", port) for ip, port in addresses)
    return "ipv6:" + ",".join(mapped)


def read_pems(ca: Path | None, key: Path | None, cert: Path | None) -> list[Any]:
    """The bytes of each file that is given, and None for the others."""
    pems = [read_credential(file) if file else None for file in (ca, key, cert)]
    # gRPC reports a bad file as a failure to bind or to connect, so ssl checks them first.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        if cert:
            context.load_cert_chain(cert, key, password="")
    except OSError as error:
        raise AccessDenied(
            f"{cert} and {key} are not a PEM certificate and its unencrypted key: {error}"
        ) from None
    try:
        if ca:
            context.load_verify_locations(ca)
    except OSError as error:
        raise AccessDenied(f"{ca} holds no PEM certificate: {error}") from None
    return pems
