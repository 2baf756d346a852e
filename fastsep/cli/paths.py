"""`fastsep separated` and `fastsep paths`."""

from typing import Annotated

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.options import named
from fastsep.cli.output import counted, list_under, up_to
from fastsep.core.names import Name
from fastsep.core.spelling import spell_set, spell_side
from fastsep.queries.paths import DeletedEffect, spell_path, whose


def separated(
    ctx: Context, x: options.Exposure = None, y: options.Outcome = None, given: options.Given = None
) -> None:
    """Test whether x and y are separated, given some nodes. If not, show an open path."""
    with ctx.conditioning(x, y, given) as (g, xs, ys, zs):
        # Single names go to the pair kernel, which is the quickest to compile.
        answer = fs.is_separated(
            g, xs[0] if len(xs) == 1 else xs, ys[0] if len(ys) == 1 else ys, zs
        )
        path = None if answer else next(fs.open_paths(g, xs, ys, zs))
    verdict = "separated" if answer else "not separated"
    lines = [f"{spell_side(xs)} and {spell_side(ys)} are {verdict} {_spell_given(ctx, zs)}."]
    if path:
        lines.append(f"Open path{whose(ctx.graph.kind)}: {spell_path(path)}")
    why = {"open_path": path._asdict()} if path else {}
    ctx.report(*lines, x=xs, y=ys, given=zs, separated=answer, **why)


def paths(
    ctx: Context,
    x: options.Exposure = None,
    y: options.Outcome = None,
    given: options.Given = None,
    effect: Annotated[DeletedEffect, named("total or direct: only the non-causal paths.")] = "none",
    limit: options.Limit = 100,
) -> None:
    """List the open paths between x and y, a shortest one first."""
    with ctx.conditioning(x, y, given) as (g, xs, ys, zs):
        found, truncated = up_to(limit, fs.open_paths(g, xs, ys, zs, effect=effect))
    title = f"{counted(len(found), 'open path')} {_spell_given(ctx, zs)}{whose(ctx.graph.kind)}"
    lines = list_under(title + (":" if found else "."), map(spell_path, found), truncated)
    documents = [path._asdict() for path in found]
    ctx.report(*lines, x=xs, y=ys, given=zs, effect=effect, paths=documents, truncated=truncated)


def _spell_given(ctx: Context, given: list[Name]) -> str:
    """What a separation is conditioned on, which always takes in the selection nodes."""
    selected = ctx.in_order(ctx.graph.selected.difference(given))
    text = f"given {spell_set(given)}"
    return f"{text} and selection on {spell_set(selected)}" if selected else text
