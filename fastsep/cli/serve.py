"""`fastsep serve`, which has a flag for each setting and each limit."""

import inspect
from typing import Any

from fastsep.remote.credentials import setting
from fastsep.remote.settings import Limits, Settings

_SETTINGS, _LIMITS = inspect.signature(Settings).parameters, inspect.signature(Limits).parameters


def serve(**flags: Any) -> None:
    """Answer queries over gRPC, until SIGTERM or Ctrl-C."""
    # The option parser takes an empty variable for one that is not set.
    for name in ("tls_cert", "tls_key", "tls_client_ca", "token_file", "store"):
        setting(f"FASTSEP_{name.upper()}", flags[name])
    # The server loads grpc and numba, which no other command should wait for.
    from fastsep_server.app import run

    # Nothing reaches a larger limit, and the wire could not carry it.
    limits = Limits(**{name: min(flags.pop(name), 2**62) for name in _LIMITS})
    run(Settings(**flags), limits)


serve.__signature__ = inspect.Signature([*_SETTINGS.values(), *_LIMITS.values()])  # type: ignore[attr-defined]
