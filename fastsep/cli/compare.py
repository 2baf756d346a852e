"""`fastsep compare`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.algorithms.equivalence.repair import with_opposite_arcs_joined
from fastsep.cli.graphfile import Context, GraphFile
from fastsep.cli.options import Texts, named, nodes
from fastsep.cli.output import counted, note, print_json
from fastsep.core.names import printable, show
from fastsep.core.structure import UNCHECKED
from fastsep.graph.kinds import AS_DRAWN
from fastsep.queries.distances import METRICS

_ONLY_SHD = "an unchecked guess has only shd; --repair makes a valid graph of it"


@dataclass
class _Row:
    """One guess. `fault` says why it is invalid, and `refusals` why it lacks some distances."""

    guess: str
    graph: fs.Graph
    fault: str | None = None
    changes: list[fs.Change] | None = None
    distances: dict[str, fs.Distance] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)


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
    """Score learned graphs against the true one, which is FILE."""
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
    rows = [row for path in guesses for row in _read(replace(like, path=path))]
    with context.answering() as truth:
        for row in rows:
            if repair and row.graph.kind in (UNCHECKED, "mpdag"):
                _repair(row)
            for name in metrics:
                try:
                    row.distances[name] = fs.distance(
                        truth, row.graph, name, treatments=treatments, outcomes=outcomes
                    )
                except fs.UnsupportedQuery as error:
                    row.refusals[name] = _ONLY_SHD if row.graph.kind == UNCHECKED else str(error)
                except fs.InvalidQuery as error:
                    raise fs.InvalidQuery(f"{row.guess}: {error}") from None
    if context.json:
        print_json({"truth": context.path, "guesses": [_document(row, metrics) for row in rows]})
        return
    for text in _notes(rows):
        note(printable(text))
    _print_table([["guess", "kind", *metrics], *(_cells(row, metrics) for row in rows)])


def _read(file: GraphFile) -> list[_Row]:
    """A guess that breaks the rules of its kind is kept as it is drawn."""
    try:
        if isinstance(content := file.content(), fs.Ensemble):
            return [_Row(f"{file.path}[{i}]", member) for i, member in enumerate(content)]
        return [_Row(file.path, content)]
    except fs.InvalidGraph as error:
        fault = re.sub("--(?=kind|convention)", "--other-", str(error))
    if not fault.endswith(AS_DRAWN) or file.path == "-":  # standard input can be read only once
        raise fs.InvalidGraph(fault)
    drawn = replace(file, kind=UNCHECKED).load().structure
    if file.kind in ("cpdag", "mpdag", "pdag"):
        drawn = with_opposite_arcs_joined(drawn)
    return [_Row(file.path, fs.Graph.from_structure(drawn), fault.removesuffix(f". {AS_DRAWN}"))]


def _repair(row: _Row) -> None:
    try:
        row.graph, row.changes = fs.repair(row.graph)
    except fs.UnsupportedQuery as error:
        row.refusals["repair"] = str(error)


def _document(row: _Row, metrics: Sequence[str]) -> dict[str, Any]:
    distances = {
        name: {"count": each.count, "pairs": each.pairs, "share": each.share}
        for name, each in row.distances.items()
    }
    return {
        "guess": row.guess,
        "kind": row.graph.kind,
        "fault": row.fault,
        "changes": None if row.changes is None else [each._asdict() for each in row.changes],
        **dict.fromkeys(metrics),
        **distances,
        "refusals": row.refusals,
    }


def _notes(rows: Sequence[_Row]) -> Iterator[str]:
    for row in rows:
        if row.fault:
            yield row.fault
        if row.changes is not None:
            yield f"{row.guess}: the repair changed {counted(len(row.changes), 'edge')}"
    yield from dict.fromkeys(text for row in rows for text in row.refusals.values())


def _cells(row: _Row, metrics: Sequence[str]) -> list[str]:
    found = map(row.distances.get, metrics)
    scores = [f"{each.count:,} ({each.share:.1%})" if each else "-" for each in found]
    return [printable(row.guess), row.graph.kind, *scores]


def _print_table(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.ljust(width) if i < 2 else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(cells))
