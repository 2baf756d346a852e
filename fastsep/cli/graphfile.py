"""The graph's file, and the options for reading it, which every command takes."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.cli.progress import working
from fastsep.formats.registry import FORMATS


def _named(help: str) -> Any:
    return typer.Option(metavar="NAME", help=help)


@dataclass
class GraphFile:
    """A command's first parameter. `with_file_options` makes an option of each field."""

    path: Annotated[
        str, typer.Argument(metavar="FILE", help="The graph's file, or - for standard input.")
    ]
    format: Annotated[
        str | None, _named(f"The graph's format, if need be: {', '.join(FORMATS)}.")
    ] = None
    kind: Annotated[str | None, _named("What the edges mean, if the file does not say.")] = None
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the graph's table starts with titles."),
    ] = None
    encoding: Annotated[str | None, _named("The graph's text encoding, if need be.")] = None

    def load(self) -> fs.Graph:
        """Read the graph."""
        with working("Reading the graph"):
            return fs.read(
                self.path, self.format, self.kind, header=self.header, encoding=self.encoding
            )


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it, with the fields of a `GraphFile` in that parameter's place."""
    first, *own = inspect.signature(command).parameters.values()
    if first.annotation is not GraphFile:
        return command
    path, *shared = inspect.signature(GraphFile).parameters.values()

    @wraps(command)
    def run(**values: Any) -> None:
        command(
            GraphFile(**{each.name: values.pop(each.name) for each in (path, *shared)}), **values
        )

    run.__signature__ = inspect.Signature([path, *own, *shared])  # type: ignore[attr-defined]
    return run
