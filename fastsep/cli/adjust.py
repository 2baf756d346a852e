"""`fastsep adjust`."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import marks, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import CUT_OFF, counted, in_order, print_json, spell_bounds
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Name
from fastsep.core.spelling import spell_set, spell_side
from fastsep.queries.asking import GraphLike

_NOT_GUARANTEED = (
    "No optimum is guaranteed here: this set is valid, and the best among the ancestors, but in "
    "some models another may be better."
)


@dataclass
class _Report:
    """All that the command says, and the keys of its JSON."""

    x: list[Name]
    y: list[Name]
    include: list[Name]
    exclude: list[Name]
    effect: str
    method: str | None
    from_marks: list[str] = field(default_factory=list)
    given: list[Name] | None = None
    given_is_valid: bool | None = None
    why_not_valid: list[fs.Reason] = field(default_factory=list)
    criterion: str | None = None
    given_meets_criterion: bool | None = None
    exists: bool | None = False  # None where the criterion cannot tell
    sets: list[list[Name]] = field(default_factory=list)
    truncated: bool = False
    guaranteed: bool | None = None
    why_none: list[fs.Reason] = field(default_factory=list)


def adjust(
    file: GraphFile,
    x: options.Exposure = None,
    y: options.Outcome = None,
    given: Annotated[
        list[str] | None,
        options.nodes("A set to check. Default: the file's adjusted nodes.", "--given", "-z"),
    ] = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    effect: Annotated[str, typer.Option(metavar="NAME", help="total or direct.")] = "total",
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Find one set that is minimal, canonical, minimum or optimal."
        ),
    ] = None,
    cost: options.Cost = None,
    criterion: options.Criterion = None,
    limit: options.Limit = 1000,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List the minimal adjustment sets for the effect of x on y.

    The file's exposure and outcome are the defaults, and the nodes that it marks as adjusted
    are checked as a set. Where the answer is no, it says why.
    """
    graph = file.load()
    names = graph.structure.names
    nodes, costs = TypedSets(names).nodes, TypedSets(names).costs(cost)
    xs, ys = marks.effect_of(graph, x, y)
    report = _Report(xs, ys, nodes(include), nodes(exclude), effect, method, criterion=criterion)
    report.given = nodes(given) if given else in_order(names, graph.adjusted) or None
    typed = {"exposure": x, "outcome": y, "adjusted": given}
    report.from_marks = [mark for mark in typed if not typed[mark] and getattr(graph, mark)]
    if criterion and (report.given is None or effect != "total"):
        raise fs.InvalidQuery("--criterion checks a set for the total effect; name it with --given")
    with options.answering(graph, server) as g, working("Searching"):
        _check(report, g)
        sets = _search(report, g, limit, costs)
        if not sets:
            report.why_none = fs.why_no_adjustment(
                g, xs, ys, include=report.include, exclude=report.exclude, effect=effect
            )
    if sets and isinstance(sets[0], fs.OptimalSet):
        report.guaranteed = sets[0].guaranteed
    report.sets = [in_order(names, found) for found in sets[:limit]]
    report.exists, report.truncated = bool(sets), len(sets) > len(report.sets)
    if _is_inconclusive(report.why_none):
        report.exists = None
    if json:
        reasons = {
            key: list(map(_json, getattr(report, key))) for key in ("why_not_valid", "why_none")
        }
        print_json(vars(report) | reasons)
    else:
        print(*_question(report), "", *_answer(report), sep="\n")


def _is_inconclusive(reasons: list[fs.Reason]) -> bool:
    return any(reason.cause == "inconclusive" for reason in reasons)


def _json(reason: fs.Reason) -> dict[str, object]:
    return reason._asdict() | {"path": reason.path and reason.path._asdict()}


def _check(report: _Report, g: GraphLike) -> None:
    if (z := report.given) is None:
        return
    x, y, effect = report.x, report.y, report.effect
    # A typed set that holds x or y is bad input. A marked one is just no set for this effect.
    overlaps = "adjusted" in report.from_marks and not set(z).isdisjoint([*x, *y])
    report.given_is_valid = not overlaps and fs.is_adjustment_set(g, x, y, z, effect=effect)
    if not report.given_is_valid:
        report.why_not_valid = fs.why_not_adjustment_set(g, x, y, z, effect=effect)
        if _is_inconclusive(report.why_not_valid):
            report.given_is_valid = None
    if criterion := report.criterion:
        report.given_meets_criterion = not overlaps and fs.is_backdoor_set(
            g, x, y, z, criterion=criterion
        )


def _search(
    report: _Report, g: GraphLike, limit: int | None, costs: dict[Name, float] | None
) -> list[frozenset[Name]]:
    """The sets, with one more than the limit if there are more."""
    x, y, include, exclude, effect = (
        report.x, report.y, report.include, report.exclude, report.effect
    )  # fmt: skip
    if report.method is None and costs is None:
        sets = fs.adjustment_sets(g, x, y, include=include, exclude=exclude, effect=effect)
        return list(islice(sets, limit and limit + 1))
    found = fs.find_adjustment_set(
        g,
        x,
        y,
        include=include,
        exclude=exclude,
        effect=effect,
        method=report.method or "minimal",
        costs=costs,
    )
    return [] if found is None else [found]


def _question(report: _Report) -> list[str]:
    def origin(mark: str) -> str:
        return " (marked in the file)" if mark in report.from_marks else ""

    lines = [
        f"Exposure: {spell_side(report.x)}{origin('exposure')}",
        f"Outcome:  {spell_side(report.y)}{origin('outcome')}",
    ]
    if report.include:
        lines.append(f"Include:  {spell_set(report.include)}")
    if report.exclude:
        lines.append(f"Exclude:  {spell_set(report.exclude)}")
    if report.given is not None:
        verdicts = {True: "a valid", False: "NOT a valid", None: "NOT shown to be a valid"}
        verdict = verdicts[report.given_is_valid]
        lines.append(
            f"Adjusted: {spell_set(report.given)}{origin('adjusted')} "
            f"is {verdict} adjustment set for the {report.effect} effect."
        )
    lines += [f"  {reason.text}" for reason in report.why_not_valid]
    if report.criterion:
        verdict = "meets" if report.given_meets_criterion else "does NOT meet"
        lines.append(f"  It {verdict} the back-door criterion {report.criterion}.")
    return lines


def _answer(report: _Report) -> list[str]:
    effect = f"for the {report.effect} effect"
    if not report.exists:
        bounds = spell_bounds(report.include, report.exclude)
        reasons = (f"  {reason.text}" for reason in report.why_none)
        verdict = "was found" if report.exists is None else "exists"
        return [f"No adjustment set {verdict} {effect}{bounds}.", *reasons]
    caveat = [_NOT_GUARANTEED] if report.guaranteed is False else []
    if report.sets == [[]]:
        return [f"No adjustment is needed {effect}: the empty set works.", "  {}", *caveat]
    count = counted(len(report.sets), "minimal adjustment set")
    title = f"The {report.method} adjustment set" if report.method else count
    lines = [f"{title} {effect}:", *(f"  {spell_set(found)}" for found in report.sets)]
    return lines + caveat + ([CUT_OFF] if report.truncated else [])
