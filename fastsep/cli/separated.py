"""`fastsep separated`."""

from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.output import print_json, spell_set, spell_side
from fastsep.cli.typed import TypedSets


def separated(
    file: options.File,
    x: options.X,
    y: options.Y,
    given: Annotated[
        list[str] | None, typer.Option("--given", "-z", metavar="NODES", help="Condition on these.")
    ] = None,
    json: options.Json = False,
    server: options.Server = None,
    format: options.Format = None,
    kind: options.Kind = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Test whether x and y are separated, given some nodes."""
    graph = options.load(file, format, kind, header, encoding)
    xs, ys, zs = map(TypedSets(graph.structure.names).nodes, (x, y, given))
    with options.answering(graph, server) as g:
        answer = fs.is_separated(g, xs, ys, zs)
    if json:
        print_json({"x": xs, "y": ys, "given": zs, "separated": answer})
    else:
        verdict = "separated" if answer else "not separated"
        print(f"{spell_side(xs)} and {spell_side(ys)} are {verdict} given {spell_set(zs)}.")
