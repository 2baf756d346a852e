"""`fastsep transform` and `fastsep equivalent`."""

import re
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.convert import Output, To, format_for, save
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import in_order, print_json
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Name, show
from fastsep.core.spelling import spell
from fastsep.core.structure import MARKS
from fastsep.queries.asking import GraphLike

_WHOLE: dict[str, Callable[[GraphLike], fs.Graph]] = {
    "cpdag": fs.to_cpdag,
    "dag": fs.to_dag,
    "mag": fs.to_mag,
    "pag": fs.to_pag,
    "projection": fs.latent_projection,
}
_AT_NODES: dict[str, Callable[[GraphLike, list[Name]], fs.Graph]] = {
    "moral": lambda g, x: fs.moralize(g, x or None),
    "intervened": fs.intervene,
    "diagram": fs.intervention_diagram,
}
_REPAIRED = {"repaired": "cpdag", "repaired-dag": "dag"}
_NAMES = ", ".join([*_WHOLE, *_AT_NODES, "oriented", *_REPAIRED])


def transform(
    file: GraphFile,
    into: Annotated[str, typer.Argument(metavar="INTO", help=f"One of: {_NAMES}.")],
    output: Output = "-",
    x: Annotated[
        list[str] | None,
        typer.Option("-x", metavar="NODES", help="The nodes for moral, intervened or diagram."),
    ] = None,
    arrow: Annotated[
        list[str] | None,
        typer.Option(metavar="CAUSE,EFFECT", help="Knowledge for oriented. May be repeated."),
    ] = None,
    to: To = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Make another graph: the equivalence class, a member, a margin or an intervention."""
    if into not in _NAMES.split(", "):
        raise fs.InvalidQuery(f"INTO must be one of {_NAMES}, not {show(into)}")
    for option, is_misplaced in (
        ("-x", x and into not in _AT_NODES),
        ("--arrow", arrow and into != "oriented"),
    ):
        if is_misplaced:
            raise fs.InvalidQuery(f"{into} takes no {option}")
    if json and (to or output != "-"):
        raise fs.InvalidQuery("--json prints the graph, so it takes neither OUTPUT nor --to")
    to = format_for(file.path, output, to)
    graph = file.load()
    typed = TypedSets(graph.structure.names)
    changes: list[fs.Change] = []
    with options.answering(graph, server) as g, working("Transforming"):
        if into in _WHOLE:
            result = _WHOLE[into](g)
        elif into in _REPAIRED:
            result, changes = fs.repair(g, _REPAIRED[into])
        elif into in _AT_NODES:
            result = _AT_NODES[into](g, typed.nodes(x))
        else:
            result = fs.orient(
                g, [[graph.nodes[v] for v in typed.positions(a)] for a in arrow or ()]
            )
    for change in changes:
        print(change, file=sys.stderr)
    if json:
        marks = {mark: in_order(result.structure.names, getattr(result, mark)) for mark in MARKS}
        print_json(
            {"kind": result.kind, "nodes": list(result.nodes), "edges": result.edges(), **marks}
        )
    else:
        save(result, output, to)


def _for_other(option: str, metavar: str = "NAME") -> object:
    return typer.Option(metavar=metavar, help=f"As --{option}, for the other graph.")


def equivalent(
    file: GraphFile,
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The other graph's file.")],
    json: options.Json = False,
    server: options.Server = None,
    other_kind: Annotated[str | None, _for_other("kind")] = None,
    other_encoding: Annotated[str | None, _for_other("encoding")] = None,
    other_convention: Annotated[str | None, _for_other("convention")] = None,
    other_latent: Annotated[list[str] | None, _for_other("latent", "NODES")] = None,
    other_selected: Annotated[list[str] | None, _for_other("selected", "NODES")] = None,
) -> None:
    """Test whether two graphs imply the same independencies among their observed nodes."""
    first = file.load()
    own = other_encoding, other_convention, other_latent, other_selected
    try:
        second = GraphFile(other, file.format, other_kind, file.header, *own, file.window).load()
    except fs.InvalidGraph as error:
        advice = re.sub("--(?=kind|encoding|convention|latent|selected)", "--other-", str(error))
        raise fs.InvalidGraph(advice) from None
    with options.answering(first, server) as g, working("Comparing"):
        answer = fs.are_equivalent(g, second)
    ours, theirs = (set(h.nodes) - h.latent - h.selected for h in (first, second))
    unshared = [v for h in (first, second) for v in h.nodes if (v in ours) != (v in theirs)]
    if json:
        print_json({"equivalent": answer, "same_nodes": not unshared})
    else:
        cause = f": only one of them observes {spell(unshared[0])}" if unshared else ""
        print(f"The graphs are {'' if answer else 'not '}Markov equivalent{cause}.")
