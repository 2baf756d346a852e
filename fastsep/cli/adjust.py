"""`fastsep adjust`."""

from collections.abc import Iterator
from typing import Annotated, Any

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.options import Texts, named
from fastsep.cli.output import counted, list_under, spell_bounds, up_to
from fastsep.core.spelling import spell_set, spell_side
from fastsep.queries.adjustment import AdjustmentMethod, BackdoorCriterion
from fastsep.queries.asking import GraphLike
from fastsep.queries.explanations import has_causal_path

# What the command says, under the keys of its JSON. The text is made from the same.
_Report = dict[str, Any]
_NOT_GUARANTEED = (
    "No optimum is guaranteed here: this set is valid, and the best among the ancestors, but in "
    "some models another may be better."
)


def adjust(
    ctx: Context,
    x: options.Exposure = None,
    y: options.Outcome = None,
    given: Annotated[
        Texts, options.nodes("A set to check. Default: the file's adjusted nodes.", "--given", "-z")
    ] = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    effect: Annotated[str, named("total or direct.")] = "total",
    method: Annotated[
        AdjustmentMethod | None,
        named("Find one set that is minimal, canonical, minimum or optimal."),
    ] = None,
    cost: options.Cost = None,
    criterion: options.Criterion = None,
    limit: options.Limit = 1000,
) -> None:
    """List the minimal adjustment sets for the effect of x on y.

    The file's exposure and outcome are the defaults, and the nodes that it marks as adjusted
    are checked as a set. Where the answer is no, it says why.
    """
    costs, (xs, ys) = ctx.typed.costs(cost), ctx.effect(x, y)
    held, barred = map(ctx.typed.nodes, (include, exclude))
    question: _Report = {"x": xs, "y": ys, "include": held, "exclude": barred, "effect": effect}
    z = ctx.typed.nodes(given) if given else ctx.in_order(ctx.graph.adjusted) or None
    typed = {"exposure": x, "outcome": y, "adjusted": given}
    from_marks = [mark for mark in typed if not typed[mark] and getattr(ctx.graph, mark)]
    if criterion and (z is None or effect != "total"):
        raise fs.InvalidQuery("--criterion checks a set for the total effect; name it with --given")
    report = question | {"method": method, "from_marks": from_marks, "given": z}
    with ctx.answering() as g:
        report |= _check(g, report, criterion)
        if method is None and costs is None:
            sets, truncated = up_to(limit, fs.adjustment_sets(g, **question))
        else:
            found = fs.find_adjustment_set(g, **question, method=method or "minimal", costs=costs)
            sets, truncated = [] if found is None else [found], False
        why_none = [] if sets else fs.why_no_adjustment(g, **question)
        is_causal = has_causal_path(g, xs, ys)
    report |= {
        "exists": _verdict(bool(sets), why_none),
        "sets": list(map(ctx.in_order, sets)),
        "truncated": truncated,
    }
    optimal = sets[0] if sets and isinstance(sets[0], fs.OptimalSet) else None
    report["guaranteed"] = None if optimal is None else optimal.guaranteed
    report["why_none"] = list(map(_json, why_none))
    ctx.report_effect(is_causal, *_question(report), "", *_answer(report), **report)


def _verdict(holds: bool | None, reasons: list[fs.Reason]) -> bool | None:
    """The verdict, or None for a "no" where the criterion is only sufficient."""
    return None if any(reason.cause == "inconclusive" for reason in reasons) else holds


def _json(reason: fs.Reason) -> dict[str, object]:
    return reason._asdict() | {"path": reason.path and reason.path._asdict()}


def _check(g: GraphLike, report: _Report, criterion: BackdoorCriterion | None) -> _Report:
    """What there is to say of the given set, if there is one."""
    x, y, z, effect = (report[key] for key in ("x", "y", "given", "effect"))
    is_valid = meets_criterion = None
    if z is not None:
        # A typed set that holds x or y is bad input. One from the file's marks is only reported as
        # invalid for this effect.
        overlaps = "adjusted" in report["from_marks"] and not set(z).isdisjoint([*x, *y])
        is_valid = not overlaps and fs.is_adjustment_set(g, x, y, z, effect=effect)
        if criterion:
            meets_criterion = not overlaps and fs.is_backdoor_set(g, x, y, z, criterion=criterion)
    reasons = fs.why_not_adjustment_set(g, x, y, z, effect=effect) if is_valid is False else []
    validity = {
        "given_is_valid": _verdict(is_valid, reasons),
        "why_not_valid": list(map(_json, reasons)),
    }
    return {**validity, "criterion": criterion, "given_meets_criterion": meets_criterion}


def _texts(reasons: list[_Report]) -> list[str]:
    """The sentences of the reasons, without the one that the whole answer opens with."""
    return [reason["text"] for reason in reasons if reason["cause"] != "no_causal_path"]


def _question(report: _Report) -> Iterator[str]:
    def origin(mark: str) -> str:
        return " (marked in the file)" if mark in report["from_marks"] else ""

    yield f"Exposure: {spell_side(report['x'])}{origin('exposure')}"
    yield f"Outcome:  {spell_side(report['y'])}{origin('outcome')}"
    for bound in ("include", "exclude"):
        if report[bound]:
            yield f"{bound.capitalize()}:  {spell_set(report[bound])}"
    if report["given"] is not None:
        verdicts = {True: "a valid", False: "NOT a valid", None: "NOT shown to be a valid"}
        verdict = verdicts[report["given_is_valid"]]
        yield (
            f"Adjusted: {spell_set(report['given'])}{origin('adjusted')} "
            f"is {verdict} adjustment set for the {report['effect']} effect."
        )
    yield from (f"  {text}" for text in _texts(report["why_not_valid"]))
    if report["criterion"]:
        verdict = "meets" if report["given_meets_criterion"] else "does NOT meet"
        yield f"  It {verdict} the back-door criterion {report['criterion']}."


def _answer(report: _Report) -> list[str]:
    sets, effect = report["sets"], f"for the {report['effect']} effect"
    if not sets:
        bounds = spell_bounds(report["include"], report["exclude"])
        reasons = _texts(report["why_none"])
        verdict = "was found" if report["exists"] is None else "exists"
        return list_under(f"No adjustment set {verdict} {effect}{bounds}.", reasons)
    if sets == [[]]:
        title = f"No adjustment is needed {effect}: the empty set works."
    elif report["method"]:
        title = f"The {report['method']} adjustment set {effect}:"
    else:
        title = f"{counted(len(sets), 'minimal adjustment set')} {effect}:"
    lines = list_under(title, map(spell_set, sets), report["truncated"])
    return [*lines, _NOT_GUARANTEED] if report["guaranteed"] is False else lines
