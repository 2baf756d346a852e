"""`fastsep paths`."""

from itertools import islice
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import marks, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import CUT_OFF, counted, print_json, spell_given
from fastsep.cli.progress import working
from fastsep.queries.paths import spell_path, whose


def paths(
    file: GraphFile,
    x: options.Exposure = None,
    y: options.Outcome = None,
    given: options.Given = None,
    effect: Annotated[
        str,
        typer.Option(metavar="NAME", help="total or direct: only the non-causal paths."),
    ] = "none",
    limit: options.Limit = 100,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List the open paths between x and y, a shortest one first."""
    graph = file.load()
    (xs, ys), zs = marks.effect_of(graph, x, y), marks.given_of(graph, x, y, given)
    with options.answering(graph, server) as g, working("Searching"):
        found = list(islice(fs.open_paths(g, xs, ys, zs, effect=effect), limit and limit + 1))
    if (x or y) and not given:
        marks.note_unused(graph, "--given")
    shown, truncated = found[:limit], len(found[:limit]) < len(found)
    if json:
        question = {"x": xs, "y": ys, "given": zs, "effect": effect}
        print_json({**question, "paths": [p._asdict() for p in shown], "truncated": truncated})
        return
    title = f"{counted(len(shown), 'open path')} {spell_given(graph, zs)}{whose(graph.kind)}"
    lines = [f"  {spell_path(path)}" for path in shown]
    if truncated:
        lines.append(CUT_OFF)
    print(title + (":" if shown else "."), *lines, sep="\n")
