"""The arguments that commands share, and the graph that they stand for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

import fastsep as fs
from fastsep.backend import GraphLike
from fastsep.cli.progress import working
from fastsep.formats.registry import FORMATS

_NODES = "A name, or several with commas. May be repeated."

File = Annotated[
    str, typer.Argument(metavar="FILE", help="The graph's file, or - for standard input.")
]
X = Annotated[list[str] | None, typer.Option("-x", metavar="NODES", help=_NODES)]
Y = Annotated[list[str] | None, typer.Option("-y", metavar="NODES", help=_NODES)]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Limit = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Stop the list after this many.")
]
Server = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Ask the server at HOST:PORT to answer.")
]
Format = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"The graph's format, if need be: {', '.join(FORMATS)}."),
]
Kind = Annotated[
    str | None, typer.Option(metavar="NAME", help="What the edges mean, if the file does not say.")
]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether the graph's table starts with titles."),
]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The text encoding of the input.")]


def load(
    file: str, format: str | None, kind: str | None, header: bool | None, encoding: str
) -> fs.Graph:
    """The graph that a command's arguments name."""
    with working("Reading the graph"):
        return fs.read(file, format, kind, header=header, encoding=encoding)


@contextmanager
def answering(graph: fs.Graph, server: str | None) -> Iterator[GraphLike]:
    """What to ask: the graph itself, or its copy on a server."""
    if server is None:
        yield graph
        return
    with fs.connect(server) as client:
        yield client.put(graph)
