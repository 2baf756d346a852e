"""`fastsep convert`."""

import os
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.marks import note
from fastsep.cli.progress import working
from fastsep.formats import registry

Output = Annotated[
    str, typer.Argument(metavar="OUTPUT", help="The new file, or - for standard output.")
]
To = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"{', '.join(registry.WRITABLE)}. Default: by suffix, or dagitty if printed.",
    ),
]


def convert(
    file: GraphFile,
    output: Output = "-",
    to: To = None,
) -> None:
    """Write a graph in another format, unless that would change its meaning."""
    to = format_for(file.path, output, to)
    save(file.load(), output, to)


def format_for(file: str, output: str, to: str | None) -> str:
    """The format to write. A bad output is refused now, before the work."""
    to = registry.for_writing(to or ("dagitty" if output == "-" else None), output)
    if same_file(file, output):
        raise fs.InvalidGraph("the output is the input file, whose other content would be lost")
    return to


def same_file(first: str, second: str) -> bool:
    """Whether two paths, neither of them `-`, lead to one file."""
    both = first, second
    return "-" not in both and all(map(os.path.exists, both)) and os.path.samefile(*both)


def save(graph: fs.Graph, output: str, to: str) -> None:
    """Write a command's graph."""
    with working("Writing the graph", prints=output == "-"):
        fs.write(graph, output, to)
    lost = [mark for mark in ("exposure", "outcome", "adjusted") if getattr(graph, mark)]
    if lost and to in ("edgelist", "tetrad"):
        note(
            f"the format {to} has no place for these marks, which were left out: {', '.join(lost)}"
        )
