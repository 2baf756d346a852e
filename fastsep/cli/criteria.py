"""Commands that find or check one thing: `separator`, `frontdoor`, `sequential` and `rule`."""

from typing import Annotated, Literal

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.options import Texts, named
from fastsep.cli.output import spell_bounds
from fastsep.core.names import Name
from fastsep.core.spelling import spell, spell_list, spell_set
from fastsep.queries.explanations import has_causal_path


def _found(
    ctx: Context, found: frozenset[Name] | None, method: str, noun: str, bounds: str
) -> tuple[str, dict[str, object]]:
    """The answer of a search, as a line and as fields of JSON."""
    if found is None:
        return f"No {noun} exists{bounds}.", {"method": method, "exists": False, "set": None}
    nodes = ctx.in_order(found)
    line = f"A {method} {noun}: {spell_set(nodes)}"
    return line, {"method": method, "exists": True, "set": nodes}


def _only_searches_take(**typed: object) -> None:
    if option := next(filter(typed.__getitem__, typed), None):
        raise fs.InvalidQuery(f"--{option} is for a search, so it does not go with --check")


def separator(
    ctx: Context,
    x: options.Exposure = None,
    y: options.Outcome = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    method: Annotated[str, named("minimal or minimum.")] = "minimal",
    cost: options.Cost = None,
) -> None:
    """Find a set that separates x from y: a minimal one, or the smallest or cheapest."""
    (xs, ys), (held, barred) = ctx.effect(x, y), map(ctx.typed.nodes, (include, exclude))
    search = {"method": method, "costs": ctx.typed.costs(cost)}
    found = ctx.ask(fs.find_separator, xs, ys, include=held, exclude=barred, **search)
    if not include:
        ctx.note_unused("--include")
    line, answer = _found(ctx, found, method, "separator", spell_bounds(held, barred))
    ctx.report(line, x=xs, y=ys, **answer)


def frontdoor(
    ctx: Context,
    x: options.Exposure = None,
    y: options.Outcome = None,
    check: Annotated[Texts, options.nodes("A set to check.")] = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    method: Annotated[
        Literal["minimal", "maximal"] | None, named("minimal, the default, or maximal.")
    ] = None,
) -> None:
    """Find a front-door set for the effect of x on y, or check one."""
    xs, ys = ctx.effect(x, y)
    z, held, barred = map(ctx.typed.nodes, (check, include, exclude))
    if check:
        _only_searches_take(include=include, exclude=exclude, method=method)
    with ctx.answering() as g:
        if check:
            valid = fs.is_frontdoor_set(g, xs, ys, z)
            line = f"{spell_set(z)} is {'a' if valid else 'NOT a'} front-door set."
            answer = {"set": z, "valid": valid}
        else:
            method = method or "minimal"
            found = fs.find_frontdoor_set(g, xs, ys, include=held, exclude=barred, method=method)
            line, answer = _found(ctx, found, method, "front-door set", spell_bounds(held, barred))
        is_causal = has_causal_path(g, xs, ys)
    ctx.note_unused()
    ctx.report_effect(is_causal, line, x=xs, y=ys, **answer)


def sequential(
    ctx: Context,
    x: Annotated[Texts, options.nodes("The treatments, in order of time.", "-x")] = None,
    y: options.Outcome = None,
    check: Annotated[
        Texts, options.nodes("A history to check: treatments and covariates in order.")
    ] = None,
    exclude: options.Exclude = None,
) -> None:
    """Find the covariates that the g-formula needs before each treatment, or check some."""
    if not x and len(ctx.graph.exposure) > 1:
        raise fs.InvalidQuery("the file's exposures have no order of time, so list them with -x")
    xs, ys = ctx.effect(x, y)
    xs, history = ctx.typed.sequence(x) or xs, ctx.typed.sequence(check)
    barred = ctx.typed.nodes(exclude)
    if check:
        _only_searches_take(exclude=exclude)
    with ctx.answering() as g:
        if check:
            valid = fs.is_sequential_backdoor(g, xs, ys, history)
            line = f"The sequential back door {'holds' if valid else 'does NOT hold'}."
            answer = {"history": history, "valid": valid}
        else:
            found = fs.find_sequential_backdoor(g, xs, ys, exclude=barred)
            line = _spell_history(found, xs, spell_bounds((), barred))
            answer = {"exists": found is not None, "history": found}
        is_causal = has_causal_path(g, xs, ys)
    ctx.note_unused()
    ctx.report_effect(is_causal, line, x=xs, y=ys, **answer)


def _spell_history(history: tuple[Name, ...] | None, treatments: list[Name], bounds: str) -> str:
    if history is None:
        return (
            f"No covariates{bounds} meet the sequential back door, "
            "with the treatments in this order."
        )
    events = (f"treat {spell(v)}" if v in treatments else f"measure {spell(v)}" for v in history)
    return f"The sequential back door holds: {', '.join(events)}."


def rule(
    ctx: Context,
    x: Annotated[Texts, options.nodes("The nodes that a rule drops or turns.", "-x")] = None,
    y: options.Outcome = None,
    given: options.Given = None,
    do: Annotated[Texts, options.nodes("Interventions that stay.")] = None,
) -> None:
    """Test the three rules of do-calculus."""
    kept = ctx.typed.nodes(do)
    with ctx.conditioning(x, y, given) as (g, xs, ys, zs):
        applies = {k: fs.do_rule_applies(g, xs, ys, zs, do=kept, rule=k) for k in (1, 2, 3)}
    seeing, setting, neither = (
        _probability(ys, *sets) for sets in ((kept, xs + zs), (kept + xs, zs), (kept, zs))
    )
    sides = {1: (seeing, neither), 2: (setting, seeing), 3: (setting, neither)}
    lines = (
        f"Rule {k} {'applies:        ' if applies[k] else 'does NOT apply: '}{left} = {right}"
        for k, (left, right) in sides.items()
    )
    ctx.report(*lines, x=xs, y=ys, given=zs, do=kept, applies=applies)


def _probability(y: list[Name], do: list[Name], given: list[Name]) -> str:
    conditions = [f"do({spell_list(do)})"] if do else []
    conditions += map(spell, given)
    return f"P({spell_list(y)} | {', '.join(conditions)})" if conditions else f"P({spell_list(y)})"
