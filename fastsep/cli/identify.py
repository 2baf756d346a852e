"""`fastsep identify`, and `fastsep instruments` for when that fails."""

from itertools import islice
from typing import Annotated, Any

import fastsep as fs
from fastsep.cli import marks, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import CUT_OFF, counted, in_order, print_json, spell_bounds
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Name, Names
from fastsep.core.spelling import spell, spell_set
from fastsep.queries.asking import GraphLike

_COVARIATES = {"adjustment": "for", "front door": "through", "g-formula": "over"}


def identify(
    file: GraphFile,
    x: options.Exposure = None,
    y: options.Outcome = None,
    given: options.Given = None,
    limit: options.Limit = 10,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Give a formula for the effect of x on y, or show that there is none.

    If there is none, instruments are listed: in a linear model, each gives the effect.
    """
    graph = file.load()
    names = graph.structure.names
    (xs, ys), zs = marks.effect_of(graph, x, y), TypedSets(names).nodes(given)
    report: dict[str, Any] = {"x": xs, "y": ys, "given": zs}
    with options.answering(graph, server) as g, working("Identifying"):
        answer = fs.identify(g, xs, ys, zs)
        report |= {"identifiable": isinstance(answer, fs.Formula), "text": str(answer)}
        if isinstance(answer, fs.Formula):
            covariates = list(answer.covariates)
            report |= {"latex": answer.latex(), "method": answer.method, "covariates": covariates}
        else:
            parts = ("x", "y", "inner", "outer")
            report["hedge"] = {part: in_order(names, getattr(answer, part)) for part in parts}
            if len(xs) == len(ys) == 1 and not zs:
                report |= _instruments(g, names, xs, ys, limit)
    if not given:
        marks.note_unused(graph, None)
    if json:
        print_json(report)
    else:
        print(*(_formula_lines if report["identifiable"] else _hedge_lines)(report), sep="\n")


def instruments(
    file: GraphFile,
    x: options.Exposure = None,
    y: options.Outcome = None,
    check: Annotated[list[str] | None, options.nodes("One node to check.")] = None,
    given: options.Given = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    limit: options.Limit = 1000,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List instruments for the effect of x on y in a linear model, or check one."""
    graph = file.load()
    names, (xs, ys) = graph.structure.names, marks.effect_of(graph, x, y)
    z, ws, held, barred = map(TypedSets(names).nodes, (check, given, include, exclude))
    if check and (include or exclude):
        raise fs.InvalidQuery("--include and --exclude are for a search, so not for --check")
    if given and not check:
        raise fs.InvalidQuery("--given goes with --check; each listed instrument has its own set")
    with options.answering(graph, server) as g, working("Searching"):
        if check:
            valid = fs.is_instrument(g, xs, ys, z, ws)
            report: dict[str, Any] = {"node": z[0], "given": ws, "valid": valid}
            lines = [
                f"{spell(z[0])} is {'an' if valid else 'NOT an'} instrument given {spell_set(ws)}."
            ]
        else:
            report = _instruments(g, names, xs, ys, limit, include=held, exclude=barred)
            lines = _instrument_lines(report, spell_bounds(held, barred))
    if not (given or include):
        marks.note_unused(graph, "--given" if check else "--include")
    if json:
        print_json({"x": xs, "y": ys, **report})
    else:
        print(*lines, sep="\n")


def _instruments(
    g: GraphLike,
    names: Names,
    x: list[Name],
    y: list[Name],
    limit: int | None,
    **bounds: list[Name],
) -> dict[str, Any]:
    found = list(islice(fs.instruments(g, x, y, **bounds), limit and limit + 1))
    shown = [{"node": node, "given": in_order(names, given)} for node, given in found[:limit]]
    return {"instruments": shown, "truncated": len(shown) < len(found)}


def _formula_lines(report: dict[str, Any]) -> list[str]:
    method = report["method"]
    if method in _COVARIATES:
        method += f" {_COVARIATES[method]} {spell_set(report['covariates'])}"
    return [report["text"], "", f"Method: {method}", f"LaTeX:  {report['latex']}"]


def _hedge_lines(report: dict[str, Any]) -> list[str]:
    lines = [report["text"] + "."]
    if report["given"]:
        lines.append("The conditional effect is identifiable only if that one is.")
    return [*lines, "", *_instrument_lines(report)] if "instruments" in report else lines


def _instrument_lines(report: dict[str, Any], bounds: str = "") -> list[str]:
    if not (found := report["instruments"]):
        return [f"No instrument exists{bounds}."]
    return [
        f"{counted(len(found), 'instrument')}, for a linear model:",
        *(f"  {spell(each['node'])} given {spell_set(each['given'])}" for each in found),
        *([CUT_OFF] if report["truncated"] else []),
    ]
