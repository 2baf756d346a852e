"""`fastsep compare`."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.cli.graphfile import Context, GraphFile
from fastsep.cli.options import Texts, answering, named, nodes
from fastsep.cli.output import counted, note, print_json, print_lines
from fastsep.cli.progress import working
from fastsep.core.members import Members
from fastsep.core.names import Nodes, printable, show
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.formats.files import unfinished
from fastsep.graph.learned import Truth
from fastsep.interop.builder import GraphBuilder
from fastsep.learners.results import as_drawn
from fastsep.learners.scores import SHARES
from fastsep.queries.asking import EnsembleLike, GraphLike
from fastsep.queries.distances import METRICS
from fastsep.text.reading import label, reported_as

_ONLY_SHD = "an invalid guess has only shd and class_shd; --repair makes a valid graph of it"
_TITLES = {"shd": "shd (as drawn)", "class_shd": "class_shd (between classes)"}


@dataclass
class _Row:
    """One guess, as it is drawn, and the truth that it is scored against.

    `kind` is that of the graph which it stands for. `fault` says why there is none, and
    `refusals` why the guess lacks some distances.
    """

    guess: str
    graph: fs.Graph
    truth: fs.Graph
    kind: str
    fault: str | None
    changes: list[fs.Change] | None = None
    distances: dict[Any, fs.Distance] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)  # the precisions and recalls it has


def compare(
    context: Context,
    guesses: Annotated[
        list[str], typer.Argument(metavar="GUESS...", help="The learned graphs' files.")
    ],
    metric: Annotated[Texts, named(f"Only this, of {', '.join(METRICS)}. May be repeated.")] = None,
    x: Annotated[Texts, nodes("Only these treatments.", "-x")] = None,
    y: Annotated[Texts, nodes("Only these outcomes.", "-y")] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Make a CPDAG of each invalid guess, and of an MPDAG.")
    ] = False,
    other_kind: Annotated[str | None, named("As --kind, for the guesses.")] = None,
    other_convention: Annotated[str | None, named("As --convention, for the guesses.")] = None,
) -> None:
    """Score learned graphs against the true one, which is FILE.

    If FILE holds an ensemble, each of its members is the truth for that member of each guess.
    """
    metrics: list[Any] = list(dict.fromkeys(metric or METRICS))
    if unknown := [name for name in metrics if name not in METRICS]:
        raise fs.InvalidQuery(
            f"--metric must be one of {', '.join(METRICS)}, not {show(unknown[0])}"
        )
    treatments, outcomes = (context.typed.nodes(each) if each else None for each in (x, y))
    like = GraphFile(
        "",
        None,
        other_kind,
        context.header,
        context.encoding,
        other_convention,
        window=context.window,
    )
    content = context.content
    truths = list(content) if isinstance(content, fs.Ensemble) else [content]
    files = [_graphs(replace(like, path=path), truths) for path in guesses]
    rows = [
        _row(name, drawn, truth, repair)
        for i, truth in enumerate(truths)
        for file in files
        for name, drawn in file[i :: len(truths)]
    ]
    with working("Answering"):
        for first, *others in _alike(rows):
            with answering(first.truth, context.server) as truth:
                _score(first, truth, metrics, treatments, outcomes)
            if others:
                theirs = truths[0] if len(truths) == 1 else fs.Ensemble(row.truth for row in others)
                with answering(theirs, context.server) as truth:
                    _score_like(first, others, truth, treatments, outcomes)
    if context.json:
        documents = [_document(row, metrics) for row in rows]
        print_json({"truth": context.path, "guesses": documents, "mean": _means(rows, metrics)})
        return
    for text in _notes(rows):
        note(text)
    titles = ["guess", "kind", *(_TITLES.get(name, name) for name in metrics)]
    means = [_mean_cells(rows, metrics)] if len(rows) > 1 else []
    lines = list(_aligned([titles, *(_cells(row, metrics) for row in rows), *means]))
    # The summary is printed apart, as a terminal gets only the beginning of a long table.
    print_lines(lines[: 1 + len(rows)])
    print_lines([*lines[1 + len(rows) :], *_precision_and_recall(rows)])


def _graphs(file: GraphFile, truths: Sequence[fs.Graph]) -> list[tuple[str, Structure]]:
    """The file's graph, or each member of its ensemble, with a name for each."""
    try:
        content = _content(file, truths[0].structure)
    except fs.InvalidGraph as error:
        raise fs.InvalidGraph(_about_a_guess(str(error))) from None
    if isinstance(content, Members):
        graphs = [(f"{file.path}[{i}]", content.structure(i)) for i in range(len(content))]
    else:
        graphs = [(file.path, content)]
    if len(truths) not in (1, len(graphs)):
        raise fs.InvalidQuery(
            f"{file.path} holds {counted(len(graphs), 'graph')}, for {len(truths):,} truths"
        )
    return graphs


def _row(guess: str, graph: Structure, truth: fs.Graph, repair: bool) -> _Row:
    _, valid, fault = Truth(truth.structure).interpret(graph)
    kind = valid.kind if valid else UNCHECKED
    row = _Row(guess, fs.Graph.from_structure(graph), truth, kind, fault and _about_a_guess(fault))
    if repair and (fault or kind == "mpdag"):
        _repair(row)
    return row


def _alike(rows: Sequence[_Row]) -> list[list[_Row]]:
    """The rows, in groups that agree in all for which a metric may be refused."""

    def traits(g: fs.Graph) -> Hashable:
        has_lines = len(g.structure.edges["--"][0]) > 0
        return g.kind, frozenset(g.nodes), g.latent, g.selected, has_lines

    groups = defaultdict(list)
    for row in rows:
        groups[row.kind, traits(row.graph), traits(row.truth)].append(row)
    return list(groups.values())


def _score(
    row: _Row, truth: GraphLike, metrics: Sequence[Any], x: Nodes | None, y: Nodes | None
) -> None:
    for name in metrics:
        try:
            row.distances[name] = fs.distance(truth, row.graph, name, treatments=x, outcomes=y)
        except fs.UnsupportedQuery as error:
            is_for_fault = row.kind == UNCHECKED and name not in _TITLES
            row.refusals[name] = _ONLY_SHD if is_for_fault else str(error)
        except fs.InvalidQuery as error:
            raise fs.InvalidQuery(f"{row.guess}: {error}") from None
    if _has_shares(row, x, y):
        report = fs.compare(truth, row.graph)
        row.shares = _defined({name: getattr(report, name) for name in SHARES})


def _score_like(
    first: _Row,
    rows: Sequence[_Row],
    truth: GraphLike | EnsembleLike,
    x: Nodes | None,
    y: Nodes | None,
) -> None:
    """Give rows the scores that the `first` of their group has, with one call for each metric."""
    guesses = fs.Ensemble(row.graph for row in rows)
    for name, distance in first.distances.items():
        counts = fs.distance(truth, guesses, name, treatments=x, outcomes=y).count
        for row, count in zip(rows, counts.tolist(), strict=True):
            row.distances[name] = replace(distance, count=count)
    for row in rows:
        row.refusals |= {name: why for name, why in first.refusals.items() if name in METRICS}
    if _has_shares(first, x, y):
        report = fs.compare(truth, guesses)
        columns = [getattr(report, name).tolist() for name in SHARES]
        for row, *shares in zip(rows, *columns, strict=True):
            row.shares = _defined(dict(zip(SHARES, shares, strict=True)))


def _has_shares(row: _Row, x: Nodes | None, y: Nodes | None) -> bool:
    return "class_shd" in row.distances and x is None and y is None


def _defined(shares: dict[str, float]) -> dict[str, float]:
    return {name: share for name, share in shares.items() if not math.isnan(share)}


def _content(file: GraphFile, truth: Structure) -> Structure | Members:
    """What the file holds, read as `fastsep.compare` reads a learner's result."""
    if file.window is not None:
        return file.load().structure
    with working("Reading a guess"), reported_as(fs.InvalidGraph, label(file.path)):
        options = file.kind, file.header, file.encoding, file.convention
        content = unfinished(file.path, None, *options)
        return as_drawn(content, truth, file.kind) if isinstance(content, GraphBuilder) else content


def _about_a_guess(message: str) -> str:
    """The message, with the options that it names as they are for a guess."""
    return re.sub("--(?=kind|convention)", "--other-", message)


def _repair(row: _Row) -> None:
    try:
        row.graph, row.changes = fs.repair(row.graph)
    except fs.UnsupportedQuery as error:
        row.refusals["repair"] = str(error)
    else:
        row.kind = row.graph.kind


def _document(row: _Row, metrics: Sequence[str]) -> dict[str, Any]:
    distances = {
        name: {"count": each.count, "pairs": each.pairs, "share": each.share}
        | ({"between": each.between} if each.between else {})
        for name, each in row.distances.items()
    }
    return {
        "guess": row.guess,
        "kind": row.kind,
        "fault": row.fault,
        "changes": None if row.changes is None else [each._asdict() for each in row.changes],
        **dict.fromkeys(metrics),
        **distances,
        **{name: row.shares.get(name) for name in SHARES},
        "refusals": row.refusals,
    }


def _notes(rows: Sequence[_Row]) -> Iterator[str]:
    for row in rows:
        if row.fault:
            yield f"{row.guess}: {row.fault}"
        if row.changes is not None:
            yield f"{row.guess}: the repair changed {counted(len(row.changes), 'edge')}"
    yield from dict.fromkeys(text for row in rows for text in row.refusals.values())


def _cells(row: _Row, metrics: Sequence[str]) -> list[str]:
    found = map(row.distances.get, metrics)
    scores = [f"{each.count:,} ({each.share:.1%})" if each else "-" for each in found]
    return [printable(row.guess), row.kind, *scores]


def _means(rows: Sequence[_Row], metrics: Sequence[str]) -> dict[str, Any]:
    """Each score's mean over the guesses that have it, with their number; or None."""
    means: dict[str, Any] = dict.fromkeys((*metrics, *SHARES))
    for name in metrics:
        if found := [row.distances[name] for row in rows if name in row.distances]:
            count, share = fmean(d.count for d in found), fmean(d.share for d in found)
            means[name] = {"count": count, "share": share, "guesses": len(found)}
    for name in SHARES:
        if shares := [row.shares[name] for row in rows if name in row.shares]:
            means[name] = {"share": fmean(shares), "guesses": len(shares)}
    return means


def _mean_cells(rows: Sequence[_Row], metrics: Sequence[str]) -> list[str]:
    means, cells = _means(rows, metrics), ["mean", ""]
    for mean in map(means.get, metrics):
        some = f" of {mean['guesses']:,}" if mean and mean["guesses"] < len(rows) else ""
        cells.append(f"{mean['count']:,.1f} ({mean['share']:.1%}){some}" if mean else "-")
    return cells


def _precision_and_recall(rows: Sequence[_Row]) -> Iterator[str]:
    means = _means(rows, ())
    for title, prefix in ("Adjacencies", "adjacency"), ("Arrowheads", "arrowhead"):
        found = {measure: means[f"{prefix}_{measure}"] for measure in ("precision", "recall")}
        parts = [f"{measure} {mean['share']:.1%}" for measure, mean in found.items() if mean]
        if parts:
            yield f"{title}{', on average' if len(rows) > 1 else ''}: {', '.join(parts)}"


def _aligned(lines: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.ljust(width) if i < 2 else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        yield "  ".join(cells)
