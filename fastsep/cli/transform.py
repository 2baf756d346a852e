"""Commands on whole graphs: `convert`, `transform` and `equivalent`."""

import os
import re
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import Context, GraphFile
from fastsep.cli.options import Texts, named
from fastsep.cli.output import note, print_lines
from fastsep.cli.progress import working
from fastsep.core.names import Name, show
from fastsep.core.spelling import spell
from fastsep.core.structure import MARKS
from fastsep.formats import registry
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

Output = Annotated[
    str, typer.Argument(metavar="OUTPUT", help="The new file, or - for standard output.")
]
To = Annotated[
    str | None, named(f"{', '.join(registry.WRITABLE)}. Default: by suffix, or dagitty if printed.")
]


def convert(file: GraphFile, output: Output = "-", to: To = None) -> None:
    """Write a graph in another format, unless that would change its meaning."""
    format = format_for(file.path, output, to)
    save(file.graph, output, format)


def format_for(file: str, output: str, to: str | None) -> registry.WritableFormat:
    """The format to write. A bad output is refused now, before the work."""
    format = registry.for_writing(to or ("dagitty" if output == "-" else None), output)
    if same_file(file, output):
        raise fs.InvalidGraph("the output is the input file, whose other content would be lost")
    return format


def same_file(first: str, second: str) -> bool:
    """Whether two paths, neither of them `-`, lead to one file."""
    both = first, second
    return "-" not in both and all(map(os.path.exists, both)) and os.path.samefile(*both)


def save(graph: fs.Graph, output: str, to: registry.WritableFormat) -> None:
    """Write a command's graph."""
    with working("Writing the graph", prints=output == "-"):
        fs.write(graph, output, to)
    lost = [mark for mark in ("exposure", "outcome", "adjusted") if getattr(graph, mark)]
    if lost and to in ("edgelist", "matrix", "tetrad"):
        left_out = ", ".join(lost)
        note(f"the format {to} has no place for these marks, which were left out: {left_out}")


def transform(
    ctx: Context,
    into: Annotated[str, typer.Argument(metavar="INTO", help=f"One of: {_NAMES}.")],
    output: Output = "-",
    x: Annotated[Texts, options.nodes("The nodes for moral, intervened or diagram.", "-x")] = None,
    arrow: Annotated[
        Texts, typer.Option(metavar="CAUSE,EFFECT", help="Knowledge for oriented. May be repeated.")
    ] = None,
    to: To = None,
) -> None:
    """Make another graph: the equivalence class, a member, a margin or an intervention."""
    if into not in _NAMES.split(", "):
        raise fs.InvalidQuery(f"INTO must be one of {_NAMES}, not {show(into)}")
    if x and into not in _AT_NODES:
        raise fs.InvalidQuery(f"{into} takes no -x")
    if arrow and into != "oriented":
        raise fs.InvalidQuery(f"{into} takes no --arrow")
    if ctx.json and (to or output != "-"):
        raise fs.InvalidQuery("--json prints the graph, so it takes neither OUTPUT nor --to")
    format = format_for(ctx.path, output, to)
    if into in _WHOLE:
        result = ctx.ask(_WHOLE[into])
    elif into in _REPAIRED:
        result, changes = fs.repair(ctx.graph, _REPAIRED[into])
        print_lines(map(str, changes), sys.stderr)
    elif into in _AT_NODES:
        result = ctx.ask(_AT_NODES[into], ctx.typed.nodes(x))
    else:
        result = ctx.ask(fs.orient, [ctx.typed.sequence([pair]) for pair in arrow or ()])
    if ctx.json:
        position = result.structure.names.position
        marks = {mark: sorted(getattr(result, mark), key=position) for mark in MARKS}
        ctx.report(kind=result.kind, nodes=list(result.nodes), edges=result.edges(), **marks)
    else:
        save(result, output, format)


def _for_other(option: str, metavar: str = "NAME") -> object:
    return typer.Option(metavar=metavar, help=f"As --{option}, for the other graph.")


def equivalent(
    ctx: Context,
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The other graph's file.")],
    other_kind: Annotated[str | None, _for_other("kind")] = None,
    other_encoding: Annotated[str | None, _for_other("encoding")] = None,
    other_convention: Annotated[str | None, _for_other("convention")] = None,
    other_latent: Annotated[Texts, _for_other("latent", "NODES")] = None,
    other_selected: Annotated[Texts, _for_other("selected", "NODES")] = None,
) -> None:
    """Test whether two graphs imply the same independencies among their observed nodes."""
    first = ctx.graph
    own = other_encoding, other_convention, other_latent, other_selected
    try:
        second = GraphFile(other, ctx.format, other_kind, ctx.header, *own, ctx.window).graph
    except fs.InvalidGraph as error:
        advice = re.sub("--(?=kind|encoding|convention|latent|selected)", "--other-", str(error))
        raise fs.InvalidGraph(advice) from None
    answer = ctx.ask(fs.are_equivalent, second)
    ours, theirs = (set(h.nodes) - h.latent - h.selected for h in (first, second))
    unshared = [v for h in (first, second) for v in h.nodes if (v in ours) != (v in theirs)]
    cause = f": only one of them observes {spell(unshared[0])}" if unshared else ""
    line = f"The graphs are {'' if answer else 'not '}Markov equivalent{cause}."
    ctx.report(line, equivalent=answer, same_nodes=not unshared)
