"""The `fastsep` command. A command's module imports what is slow only when the command runs."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

import typer

from fastsep.cli.adjust import adjust
from fastsep.cli.batch import batch
from fastsep.cli.check import check
from fastsep.cli.compare import compare
from fastsep.cli.compile import compile
from fastsep.cli.criteria import frontdoor, rule, separator, sequential
from fastsep.cli.draw import draw
from fastsep.cli.effects import diff, effects
from fastsep.cli.estimate import estimate
from fastsep.cli.explore import explore
from fastsep.cli.graphfile import with_file_options
from fastsep.cli.identify import identify, instruments
from fastsep.cli.independencies import independencies
from fastsep.cli.info import info
from fastsep.cli.learn import learn
from fastsep.cli.members import members
from fastsep.cli.paths import paths, separated
from fastsep.cli.serve import serve
from fastsep.cli.structure import factors, related
from fastsep.cli.transform import convert, equivalent, transform
from fastsep.core.errors import FastsepError
from fastsep.core.names import printable

# Plain help and usage errors: with rich they take longer than a query does.
app = typer.Typer(
    help="Read causal graphs: separation, implied independencies, adjustment and identification.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        from importlib import metadata

        print(f"fastsep {metadata.version('fastsep')}")
        raise typer.Exit


for command in (
    separated,
    paths,
    separator,
    independencies,
    adjust,
    identify,
    effects,
    diff,
    frontdoor,
    instruments,
    sequential,
    rule,
    batch,
    check,
    estimate,
    learn,
    draw,
    explore,
    related,
    factors,
    equivalent,
    compare,
    transform,
    members,
    info,
    convert,
    compile,
    serve,
):
    # Left to itself, the list of commands cuts each summary off at the end of the line.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(with_file_options(command))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input gives one message on standard error, and exit status 2."""
    if arguments is None and sys.argv[1:2] not in (["serve"], ["explore"]):
        _collect_garbage_seldom()
    # gRPC's own log lines would clutter a command's error message and a server's JSON logs.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    if hasattr(sys.stdout, "reconfigure"):
        # A file or a pipe gets UTF-8, since in the locale's encoding some names would be lost.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        try:
            app(arguments, prog_name="fastsep")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        sys.exit(1)
    except OSError as error:
        _drop_output()
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory")
    except FastsepError as error:
        _fail(str(error))


def _collect_garbage_seldom() -> None:
    """numba loads objects that last as long as the process. Searching them for cycles, on the way
    in and again on the way out, would take a quarter of a short command's time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _drop_output() -> None:
    """Output that could not be written would fail again, noisily, as Python exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> None:
    print(f"fastsep: error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
