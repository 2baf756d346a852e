"""`fastsep identify`, and `fastsep instruments` for when that fails."""

from collections.abc import Iterable
from typing import Annotated

import fastsep as fs
from fastsep.answers.formula import NO_CAUSAL_PATH
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.options import Texts
from fastsep.cli.output import counted, list_under, spell_bounds, up_to
from fastsep.core.spelling import spell, spell_set
from fastsep.effects.changes import spell_method
from fastsep.queries.explanations import has_causal_path

# A part of an answer: its lines of text, and its fields in JSON.
_Printed = tuple[list[str], dict[str, object]]


def identify(
    ctx: Context,
    x: options.Exposure = None,
    y: options.Outcome = None,
    given: options.Given = None,
    limit: options.Limit = 10,
) -> None:
    """Give a formula for the effect of x on y, or show that there is none.

    If there is none, instruments are listed: in a linear model, each gives the effect.
    """
    (xs, ys), zs = ctx.effect(x, y), ctx.typed.nodes(given)
    with ctx.answering() as g:
        answer = fs.identify(g, xs, ys, zs)
        is_causal = has_causal_path(g, xs, ys)
        if isinstance(answer, fs.Formula):
            lines, details = _formula(answer)
        elif answer.undirected:
            lines = [
                f"{answer}.",
                "Knowledge can settle it: see `fastsep transform FILE oriented`.",
            ]
            details = {"undirected": list(answer.undirected)}
        else:
            lines = [f"{answer}."]
            parts = ("x", "y", "inner", "outer")
            details = {"hedge": {part: ctx.in_order(getattr(answer, part)) for part in parts}}
            if zs:
                lines.append("The conditional effect is identifiable only if that one is.")
            elif len(xs) == len(ys) == 1:
                listed, found = _instruments(ctx, fs.instruments(g, xs, ys), limit)
                lines, details = [*lines, "", *listed], details | found
    if not given:
        ctx.note_unused()
    verdict = {"identifiable": isinstance(answer, fs.Formula), "text": str(answer)}
    if not is_causal and details.get("method") != NO_CAUSAL_PATH:
        lines.insert(
            0, "Any dependence on the exposure below comes from conditioning on its effects."
        )
    ctx.report_effect(is_causal, *lines, x=xs, y=ys, given=zs, **verdict, **details)


def instruments(
    ctx: Context,
    x: options.Exposure = None,
    y: options.Outcome = None,
    check: Annotated[Texts, options.nodes("One node to check.")] = None,
    given: options.Given = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    limit: options.Limit = 1000,
) -> None:
    """List instruments for the effect of x on y in a linear model, or check one."""
    xs, ys = ctx.effect(x, y)
    z, ws, held, barred = map(ctx.typed.nodes, (check, given, include, exclude))
    if check and (include or exclude):
        raise fs.InvalidQuery("--include and --exclude are for a search, so not for --check")
    if given and not check:
        raise fs.InvalidQuery("--given goes with --check; each listed instrument has its own set")
    with ctx.answering() as g:
        if check:
            valid = fs.is_instrument(g, xs, ys, z, ws)
            verdict = "an" if valid else "NOT an"
            lines = [f"{spell(z[0])} is {verdict} instrument given {spell_set(ws)}."]
            details: dict[str, object] = {"node": z[0], "given": ws, "valid": valid}
        else:
            listing = fs.instruments(g, xs, ys, include=held, exclude=barred)
            lines, details = _instruments(ctx, listing, limit, spell_bounds(held, barred))
        is_causal = has_causal_path(g, xs, ys)
    if not (given or include):
        ctx.note_unused("--given" if check else "--include")
    ctx.report_effect(is_causal, *lines, x=xs, y=ys, **details)


def _formula(formula: fs.Formula) -> _Printed:
    method, covariates, latex = formula.method, list(formula.covariates), formula.latex()
    details: dict[str, object] = {"latex": latex, "method": method, "covariates": covariates}
    method = spell_method(method, formula.covariates)
    return [str(formula), "", f"Method: {method}", f"LaTeX:  {latex}"], details


def _instruments(
    ctx: Context, listing: Iterable[fs.Instrument], limit: int | None, bounds: str = ""
) -> _Printed:
    found, truncated = up_to(limit, ((node, ctx.in_order(given)) for node, given in listing))
    title = f"{counted(len(found), 'instrument')}, for a linear model:"
    items = (f"{spell(node)} given {spell_set(given)}" for node, given in found)
    lines = list_under(title, items, truncated) if found else [f"No instrument exists{bounds}."]
    documents = [{"node": node, "given": given} for node, given in found]
    return lines, {"instruments": documents, "truncated": truncated}
