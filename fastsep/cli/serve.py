"""`fastsep serve`, which has a flag for each setting and each limit."""

import signal
from dataclasses import Field, fields
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from fastsep_server.settings import Limits, Settings

from fastsep.remote.credentials import setting

_FILES = typer.Argument(
    help="Graphs to preload, or folders of them. models/asia.csv gets the alias asia."
)


def serve(files: Annotated[list[Path] | None, _FILES] = None, **flags: Any) -> None:
    """Answer queries over gRPC and HTTP, until SIGTERM or Ctrl-C. SIGHUP reads the files again."""
    if hasattr(signal, "SIGHUP"):  # until the server handles it, there is nothing to read again
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # The option parser takes an empty variable for one that is not set.
    for name in ("tls_cert", "tls_key", "tls_client_ca", "token_file", "store"):
        setting(f"FASTSEP_{name.upper()}", flags[name])
    # The server loads grpc and numba, which no other command should wait for.
    from fastsep_server.app import run

    # A larger limit would never be reached, and would not fit its field in a message.
    limits = Limits(**{each.name: min(flags.pop(each.name), 2**62) for each in fields(Limits)})
    run(files or [], Settings(**flags), limits)


def _option(flag: Field[Any]) -> Parameter:
    options = {"envvar": f"FASTSEP_{flag.name.upper()}", **flag.metadata}
    option = typer.Option(flag.default, **options)
    return Parameter(flag.name, Parameter.KEYWORD_ONLY, default=option, annotation=flag.type)


serve.__signature__ = Signature(  # type: ignore[attr-defined]
    [signature(serve).parameters["files"], *map(_option, fields(Settings) + fields(Limits))]
)
