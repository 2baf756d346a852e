"""`fastsep adjust`."""

from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Annotated

import typer

import fastsep as fs
from fastsep.backend import GraphLike
from fastsep.cli import options
from fastsep.cli.output import counted, in_order, print_json, spell_set, spell_side
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.graph import Name


def _nodes(help: str, *flags: str) -> object:
    return typer.Option(*flags, metavar="NODES", help=help)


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
    exists: bool = False
    sets: list[list[Name]] = field(default_factory=list)
    truncated: bool = False


def adjust(
    file: options.File,
    x: Annotated[list[str] | None, _nodes("The exposure. Default: the file's.", "-x")] = None,
    y: Annotated[list[str] | None, _nodes("The outcome. Default: the file's.", "-y")] = None,
    given: Annotated[
        list[str] | None,
        _nodes("A set to check. Default: the file's adjusted nodes.", "--given", "-z"),
    ] = None,
    include: Annotated[list[str] | None, _nodes("Nodes that every set must hold.")] = None,
    exclude: Annotated[list[str] | None, _nodes("Nodes that no set may hold.")] = None,
    effect: Annotated[str, typer.Option(metavar="NAME", help="total or direct.")] = "total",
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Find one set by a method, such as canonical."),
    ] = None,
    limit: options.Limit = 1000,
    json: options.Json = False,
    server: options.Server = None,
    format: options.Format = None,
    kind: options.Kind = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """List the minimal adjustment sets for the effect of x on y.

    The file's exposure and outcome are the defaults, and the nodes that it marks as adjusted
    are checked as a set.
    """
    graph = options.load(file, format, kind, header, encoding)
    names = graph.structure.names
    nodes = TypedSets(names).nodes
    report = _Report(nodes(x), nodes(y), nodes(include), nodes(exclude), effect, method)
    report.given = nodes(given) if given else None
    for option, typed, mark in (
        ("x", x, "exposure"),
        ("y", y, "outcome"),
        ("given", given, "adjusted"),
    ):
        if not typed and (marked := getattr(graph, mark)):
            setattr(report, option, in_order(names, marked))
            report.from_marks.append(mark)
        elif not typed and option != "given":
            raise fs.InvalidQuery(f"the file marks no {mark}, so name one with -{option}")
    with options.answering(graph, server) as g, working("Searching"):
        _check(report, g)
        sets = _search(report, g, limit)
    report.sets = [in_order(names, found) for found in sets[:limit]]
    report.exists, report.truncated = bool(sets), len(sets) > len(report.sets)
    if json:
        print_json(asdict(report))
    else:
        print(*_question(report), "", *_answer(report), sep="\n")


def _check(report: _Report, g: GraphLike) -> None:
    if report.given is None:
        return
    # A typed set that holds x or y is bad input. A marked one is just no set for this effect.
    if "adjusted" in report.from_marks and set(report.given) & {*report.x, *report.y}:
        report.given_is_valid = False
        return
    z = report.given
    report.given_is_valid = fs.is_adjustment_set(g, report.x, report.y, z, effect=report.effect)


def _search(report: _Report, g: GraphLike, limit: int | None) -> list[frozenset[Name]]:
    """The sets, with one more than the limit if there are more."""
    x, y, include, exclude, effect = (
        report.x, report.y, report.include, report.exclude, report.effect
    )  # fmt: skip
    if report.method is None:
        sets = fs.adjustment_sets(g, x, y, include=include, exclude=exclude, effect=effect)
        return list(islice(sets, limit and limit + 1))
    found = fs.find_adjustment_set(
        g, x, y, include=include, exclude=exclude, effect=effect, method=report.method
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
        verdict = "a valid" if report.given_is_valid else "NOT a valid"
        lines.append(
            f"Adjusted: {spell_set(report.given)}{origin('adjusted')} "
            f"is {verdict} adjustment set for the {report.effect} effect."
        )
    return lines


def _answer(report: _Report) -> list[str]:
    effect = f"for the {report.effect} effect"
    if not report.exists:
        bounds = " within --include and --exclude" if report.include or report.exclude else ""
        return [f"No adjustment set exists {effect}{bounds}."]
    if report.sets == [[]]:
        return [f"No adjustment is needed {effect}: the empty set works.", "  {}"]
    count = counted(len(report.sets), "minimal adjustment set")
    title = f"The {report.method} adjustment set" if report.method else count
    lines = [f"{title} {effect}:", *(f"  {spell_set(found)}" for found in report.sets)]
    return lines + ["Cut off at the limit; there are more. Raise --limit."] * report.truncated
