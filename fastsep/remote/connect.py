"""`fastsep.connect`. This module loads grpc only when it is called."""

from __future__ import annotations

import os
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

from fastsep.core.errors import AccessDenied, InvalidQuery
from fastsep.core.names import show
from fastsep.remote.credentials import setting

if TYPE_CHECKING:
    from fastsep.remote.client import Client

File = str | os.PathLike[str] | None

# Longer than any wait. gRPC's clock overflows on far more, and then gives up at once.
_FOREVER = 10**9


def connect(
    address: str | Sequence[str],
    timeout: float = 10,
    *,
    deadline: float | None = None,
    token: str | None = None,
    token_file: File = None,
    tls: bool | None = None,
    tls_ca: File = None,
    client_cert: File = None,
    client_key: File = None,
    server_name: str | None = None,
) -> Client:
    """A client of `fastsep serve`, whose graphs stand in for local ones in every query.

    `address` is `"host:port"`, or several of them. Calls take turns among all the replicas that
    these resolve to. `timeout` is how many seconds to wait for a ready server, now and after any
    outage. `deadline` bounds the seconds of each call: one chunk of a batch, or a whole listing.

    Credentials that are left out come from the environment, as `FASTSEP_TOKEN`, `FASTSEP_TLS_CA`
    and so on. TLS is used if `tls` is true, if a TLS setting is given, or if a token would
    otherwise leave this machine in the clear. Certificates must bear `server_name`, which is the
    first address's host by default.

    ```python
    with fs.connect("localhost:50051") as client:
        remote = client.put(fs.Graph([("A", "B"), ("B", "C")]))
        assert fs.is_separated(remote, "A", "C", given="B")
    ```
    """
    from fastsep.remote.channel import Endpoint, split_addresses
    from fastsep.remote.client import Client

    tls = _switch("FASTSEP_TLS", tls)
    if tls is not None and not tls and (tls_ca or client_cert or client_key):
        raise AccessDenied("a certificate is given, but tls=False or FASTSEP_TLS=0 turns TLS off")
    endpoint = Endpoint(
        split_addresses(address),
        tls,
        _file(tls_ca, "FASTSEP_TLS_CA"),
        _file(client_cert, "FASTSEP_CLIENT_CERT"),
        _file(client_key, "FASTSEP_CLIENT_KEY"),
        setting("FASTSEP_SERVER_NAME", server_name),
        _file(token_file, "FASTSEP_TOKEN_FILE"),
        token,
    )
    deadline = None if deadline is None else _seconds("deadline", deadline)
    return Client(endpoint, _seconds("timeout", timeout), deadline)


def _seconds(name: str, value: object) -> float:
    if not (isinstance(value, Real) and float(value) >= 0):
        raise InvalidQuery(f"{name} must be a number of seconds, or math.inf, not {show(value)}")
    return min(float(value), _FOREVER)


def _file(given: File, variable: str) -> Path | None:
    path = setting(variable, given)
    return Path(path).absolute() if path else None


def _switch(variable: str, given: bool | None) -> bool | None:
    value = setting(variable, given)
    if value is None or given is not None:
        return given
    values = {"1": True, "true": True, "0": False, "false": False}
    if value.lower() not in values:
        raise AccessDenied(f"{variable} must be 1 or 0")
    return values[value.lower()]
