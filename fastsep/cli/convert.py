"""`fastsep convert`."""

import os
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.progress import working
from fastsep.formats import registry


def convert(
    file: options.File,
    output: Annotated[
        str, typer.Argument(metavar="OUTPUT", help="The new file, or - for standard output.")
    ] = "-",
    to: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(registry.WRITABLE)}. Default: by suffix, or dagitty if printed.",
        ),
    ] = None,
    format: options.Format = None,
    kind: options.Kind = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a graph in another format, unless that would change its meaning."""
    to = registry.for_writing(to or ("dagitty" if output == "-" else None), output)
    if "-" not in (file, output) and os.path.exists(output) and os.path.samefile(file, output):
        raise fs.InvalidGraph("the output is the input file, whose other content would be lost")
    graph = options.load(file, format, kind, header, encoding)
    with working("Writing the graph", prints=output == "-"):
        fs.write(graph, output, to)
