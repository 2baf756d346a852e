"""`fastsep members`."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.output import counted, list_under, note, up_to
from fastsep.cli.transform import format_for, save
from fastsep.core.edges import among, pairs_of, where
from fastsep.core.names import Name, show
from fastsep.core.spelling import spell

Arrows = list[tuple[Name, Name]]


def members(
    ctx: Context,
    listing: Annotated[bool, typer.Option("--list", help="List them.")] = False,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw this many, uniformly.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="For --sample.")] = None,
    limit: options.Limit = 1000,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PATH", help="Write them as an ensemble, to .npz."),
    ] = None,
) -> None:
    """Count, list or sample the DAGs that a CPDAG or an MPDAG stands for.

    A DAG is printed as the arrows that it gives to the undirected edges.
    """
    if listing and sample:
        raise fs.InvalidQuery("give --list or --sample, not both")
    if seed is not None and not sample:
        raise fs.InvalidQuery("--seed goes with --sample")
    if output is not None and not (listing or sample):
        raise fs.InvalidQuery("--output goes with --list or --sample")
    if output is not None and format_for(ctx.path, output, None) != "native":
        raise fs.InvalidQuery("--output must end in .npz, as only that format holds an ensemble")
    if ctx.graph.kind == "dag":
        note("a DAG stands only for itself; `fastsep transform FILE cpdag` gives its class")
    if sample:
        _report(ctx, ctx.ask(fs.sample_dags, sample, seed), False, output)
    elif listing:
        with ctx.answering() as g:
            dags, truncated = up_to(limit, fs.member_dags(g))
        _report(ctx, fs.Ensemble(dags), truncated, output)
    else:
        count = Decimal(ctx.ask(fs.count_dags))  # which prints any number of digits
        about = f" (about {count:.1e})" if count >= 10**9 else ""
        ctx.report(f"{count:,} DAG{'' if count == 1 else 's'}{about}", count=str(count))


def _report(ctx: Context, dags: fs.Ensemble, truncated: bool, output: str | None) -> None:
    size = counted(len(dags), "DAG")
    if output is not None:
        save(dags, output, "native")
        lines = list_under(f"Wrote {size} to {show(output)}.", (), truncated)
        ctx.report(*lines, output=output, members=len(dags), truncated=truncated)
        return
    chosen = [_new_arrows(ctx.graph, dag) for dag in dags]
    lines = list_under(f"{size}:", map(_spell, chosen), truncated)
    ctx.report(*lines, members=chosen, truncated=truncated)


def _new_arrows(whole: fs.Graph, dag: fs.Graph) -> Arrows:
    """In the order of the `--` edges, so that the lines can be compared."""
    arrows, nodes = dag.structure.edges["->"], whole.nodes
    new = pairs_of(where(arrows, ~among(arrows, whole.structure.edges["->"])))
    return [(nodes[u], nodes[v]) for u, v in sorted(new, key=sorted)]


def _spell(arrows: Iterable[tuple[Name, Name]]) -> str:
    return ", ".join(f"{spell(u)} -> {spell(v)}" for u, v in arrows) or "(no undirected edge)"
