"""`fastsep effects` and `fastsep diff`."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import typer
from numpy.typing import NDArray

import fastsep as fs
from fastsep.cli import answerfile, options
from fastsep.cli.answerfile import Answered
from fastsep.cli.costfile import read_costs
from fastsep.cli.graphfile import Context, GraphFile
from fastsep.cli.options import Texts, named, nodes
from fastsep.cli.output import print_json, print_lines
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.arrays import Int32s
from fastsep.core.names import Names, show
from fastsep.effects.diff import all_names
from fastsep.effects.pairs import observed_nodes, pairs
from fastsep.effects.table import why_not_identifiable
from fastsep.formats.frames import titled
from fastsep.queries.adjustment import AdjustmentMethod
from fastsep.queries.asking import GraphLike
from fastsep.text.writing import replacing

_Treatments = Annotated[Texts, nodes("The treatments, one at a time. Default: all observed.", "-x")]
_Outcomes = Annotated[Texts, nodes("The outcomes, one at a time. Default: all observed.", "-y")]


def effects(
    ctx: Context,
    x: _Treatments = None,
    y: _Outcomes = None,
    method: Annotated[
        AdjustmentMethod | None,
        named("The adjustment set: minimal, the default, canonical, minimum or optimal."),
    ] = None,
    cost: options.Cost = None,
    costs: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A table of nodes and their costs, for cheapest sets."),
    ] = None,
    output: options.TableOutput = "-",
    threads: options.Threads = None,
) -> None:
    """Print a table of effects: how each is identified and with which set, or why it is not.

    It has a row for each treatment with each outcome, or for all pairs of observed nodes.
    """
    if ctx.path == costs == "-":
        raise fs.InvalidQuery("only one of the graph and the costs can come from standard input")
    form = answerfile.form_of(output, ctx.json, [ctx.path, costs or "-"])
    prices = ctx.typed.costs(cost)
    if costs is not None:
        prices = read_costs(costs, ctx.typed) | (prices or {})
    method = method or ("minimal" if prices is None else "minimum")
    names = ctx.graph.structure.names
    cells = _name_cells(names)
    treatments, outcomes = _positions(ctx, x, "-x"), _positions(ctx, y, "-y")

    def answered(g: GraphLike, xs: Int32s, ys: Int32s) -> Answered:
        columns = fs.NodeSets(xs), fs.NodeSets(ys)
        answers = fs.batch.identify(g, *columns, method=method, costs=prices, threads=threads)
        why = why_not_identifiable(g, xs, ys, answers, threads)
        return Answered.alone({"x": cells[xs], "y": cells[ys], **titled(answers), "why": why})

    with ctx.answering() as g, replacing(output) as file:
        parts = (answered(g, *part) for part in pairs(treatments, outcomes))
        answerfile.write(parts, names, file, form, {"method": method})


def _positions(file: GraphFile, typed: Texts, option: str) -> Int32s:
    graph = file.graph.structure
    if not typed:
        return observed_nodes(graph)
    chosen = list(dict.fromkeys(file.typed.sequence(typed)))
    if not chosen:
        raise fs.InvalidQuery(f"{option} is empty; for all nodes, leave it out")
    if latent := [name for name in chosen if name in file.graph.latent]:
        raise fs.InvalidQuery(f"{option} holds {show(latent[0])}, which is latent")
    return np.array(graph.names.positions(chosen), np.int32)


def _name_cells(names: Names) -> NDArray[Any]:
    """The names as the cells of a column: integers if all are, and else text."""
    if all(isinstance(name, int) and abs(name) < 2**63 for name in names.nodes):
        return np.array(names.nodes, np.int64)
    return np.fromiter(map(str, names.nodes), object)


def diff(
    file: GraphFile,
    new: Annotated[str, typer.Argument(metavar="NEW", help="The edited graph's file.")],
    x: _Treatments = None,
    y: _Outcomes = None,
    json: options.Json = False,
) -> None:
    """Show what an edit of FILE does to its effects. The status is 1 if an old answer fails.

    It lists the nodes, edges and marks that changed, and the effects that appeared, vanished or
    changed their method, or whose old set no longer works.
    """
    if file.path == new == "-":
        raise fs.InvalidQuery("only one of the two graphs can come from standard input")
    graphs = file.graph, replace(file, path=new).graph
    typed = TypedSets(all_names(*(graph.structure for graph in graphs)))
    with working("Comparing"):
        changes = fs.diff(*graphs, *(typed.nodes(each) if each else None for each in (x, y)))
    if json:
        listed = [effect._asdict() for effect in changes.effects]
        print_json({**vars(changes), "effects": listed, "holds": changes.holds})
    else:
        print_lines(changes.lines())
    raise typer.Exit(0 if changes.holds else 1)
