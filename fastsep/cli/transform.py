"""Commands on whole graphs: `convert`, `transform` and `equivalent`."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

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
from fastsep.formats.knowledge import read_with_names
from fastsep.learners.repair import RepairedKind
from fastsep.queries.asking import GraphLike, names_of

_WHOLE: dict[str, Callable[[Any], fs.Graph | fs.Ensemble]] = {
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
_REPAIRED: dict[str, RepairedKind] = {
    "repaired": "cpdag",
    "repaired-dag": "dag",
    "repaired-mpdag": "mpdag",
}
_NAMES = ", ".join([*_WHOLE, *_AT_NODES, "oriented", *_REPAIRED, "consensus"])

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


def save(graph: fs.Graph | fs.Ensemble, output: str, to: registry.WritableFormat) -> None:
    """Write a command's graph."""
    with working("Writing the graph", prints=output == "-"):
        fs.write(graph, output, to)
    lost = [mark for mark in ("exposure", "outcome", "adjusted") if getattr(graph, mark, ())]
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
    knowledge: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Tetrad's knowledge file, for oriented or a repair."),
    ] = None,
    skip_conflicts: Annotated[
        bool, typer.Option("--skip-conflicts", help="For oriented: apply what fits, list the rest.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(metavar="SHARE", help="For consensus. Default: 0.5.")
    ] = None,
    to: To = None,
) -> None:
    """Make another graph: the equivalence class, a member, a margin or an intervention.

    An ensemble gives an ensemble, which goes to a .npz file, or its consensus.
    """
    if into not in _NAMES.split(", "):
        raise fs.InvalidQuery(f"INTO must be one of {_NAMES}, not {show(into)}")
    for option, is_given, takers in (
        ("-x", bool(x), [*_AT_NODES]),
        ("--arrow", bool(arrow), ["oriented"]),
        ("--knowledge", knowledge is not None, ["oriented", *_REPAIRED]),
        ("--skip-conflicts", skip_conflicts, ["oriented"]),
        ("--threshold", threshold is not None, ["consensus"]),
    ):
        if is_given and into not in takers:
            raise fs.InvalidQuery(f"{into} takes no {option}")
    if arrow and knowledge is not None:
        raise fs.InvalidQuery("give --arrow or --knowledge, not both")
    if ctx.json and (to or output != "-"):
        raise fs.InvalidQuery("--json prints the graph, so it takes neither OUTPUT nor --to")
    format = format_for(ctx.path, output, to)
    content: Any = ctx.graph if into in _AT_NODES else ctx.content
    if isinstance(content, fs.Ensemble) and into != "consensus" and format != "native":
        raise fs.InvalidQuery("an ensemble gives an ensemble, so OUTPUT must be a .npz file")
    known = None if knowledge is None else read_with_names(knowledge, names_of(content).from_text)
    result: Any
    if into == "consensus":
        result = fs.consensus(content, 0.5 if threshold is None else threshold)
    elif into in _REPAIRED:
        result, changes = fs.repair(content, _REPAIRED[into], knowledge=known)
        _print_remarks(result, changes)
    elif into in _AT_NODES:
        result = ctx.ask(_AT_NODES[into], ctx.typed.nodes(x))
    else:
        arrows = known or [ctx.typed.sequence([pair]) for pair in arrow or ()]
        with options.answering(content, ctx.server) as g, working("Answering"):
            result = _WHOLE[into](g) if into in _WHOLE else _oriented(g, arrows, skip_conflicts)
    if ctx.json:
        position = result.structure.names.position
        marks = {mark: sorted(getattr(result, mark), key=position) for mark in MARKS}
        ctx.report(kind=result.kind, nodes=list(result.nodes), edges=result.edges(), **marks)
    else:
        save(result, output, format)


def _oriented(g: Any, arrows: Any, skip_conflicts: bool) -> Any:
    if not skip_conflicts:
        return fs.orient(g, arrows)
    result, conflicts = fs.orient(g, arrows, on_conflict="skip")
    _print_remarks(result, conflicts)
    return result


def _print_remarks(result: fs.Graph | fs.Ensemble, remarks: Sequence[Any]) -> None:
    """The changes or the conflicts of a graph, or of each member."""
    if isinstance(result, fs.Graph):
        print_lines(map(str, remarks), sys.stderr)
    else:
        lines = (f"member {i}: {each}" for i, some in enumerate(remarks) for each in some)
        print_lines(lines, sys.stderr)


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
        second = GraphFile(
            other, ctx.format, other_kind, ctx.header, *own, ctx.window, ctx.server
        ).graph
    except fs.InvalidGraph as error:
        advice = re.sub("--(?=kind|encoding|convention|latent|selected)", "--other-", str(error))
        raise fs.InvalidGraph(advice) from None
    answer = ctx.ask(fs.are_equivalent, second)
    ours, theirs = (set(h.nodes) - h.latent - h.selected for h in (first, second))
    unshared = [v for h in (first, second) for v in h.nodes if (v in ours) != (v in theirs)]
    cause = f": only one of them observes {spell(unshared[0])}" if unshared else ""
    line = f"The graphs are {'' if answer else 'not '}Markov equivalent{cause}."
    ctx.report(line, equivalent=answer, same_nodes=not unshared)
