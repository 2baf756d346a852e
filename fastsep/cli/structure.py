"""`fastsep related` and `fastsep factors`."""

from itertools import islice
from json import dumps
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.output import print_json_list, print_lines
from fastsep.core.names import Name, show
from fastsep.core.spelling import spell_list, spell_set

_RELATIONS = {
    "blanket": fs.markov_blanket,
    "ancestors": fs.ancestors,
    "descendants": fs.descendants,
    "anterior": fs.anterior,
    "possible-ancestors": fs.possible_ancestors,
    "possible-descendants": fs.possible_descendants,
}
_NAMES = ", ".join(_RELATIONS)


def related(
    ctx: Context,
    relation: Annotated[str, typer.Argument(metavar="RELATION", help=f"{_NAMES}.")],
    x: options.Exposure = None,
) -> None:
    """Print the Markov blanket, the anterior set, or the (possible) ancestors or descendants."""
    if relation not in _RELATIONS:
        raise fs.InvalidQuery(f"RELATION must be one of {_NAMES}, not {show(relation)}")
    xs = ctx.typed_or_marked(x, "exposure")
    nodes = ctx.in_order(ctx.ask(_RELATIONS[relation], xs))
    ctx.report(spell_set(nodes), x=xs, **{relation: nodes})


def factors(
    ctx: Context,
    components: Annotated[
        bool, typer.Option("--components", help="Only the chain components.")
    ] = False,
) -> None:
    """Print the factors of the joint density: each chain component given its parents."""
    graph = ctx.graph
    with options.answering(graph, ctx.server) as g:
        if components:
            sets = list(map(ctx.in_order, fs.chain_components(g)))
            ctx.report(*map(spell_set, sets), kind=graph.kind, components=sets)
            return
        documents = (_document(ctx, factor) for factor in fs.factorization(g))
        if ctx.json:
            chunks = iter(lambda: list(map(dumps, islice(documents, 1024))), [])
            print_json_list({"kind": graph.kind}, "factors", chunks, lambda: {"complete": True})
        else:
            print_lines(_line(**document) for document in documents)


def _document(ctx: Context, factor: fs.Factor) -> dict[str, Any]:
    component, parents = map(ctx.in_order, factor[:2])
    cliques = sorted(map(ctx.in_order, factor.cliques), key=ctx.graph.structure.names.positions)
    return {"component": component, "parents": parents, "cliques": cliques}


def _line(component: list[Name], parents: list[Name], cliques: list[list[Name]]) -> str:
    condition = f" | {spell_list(parents)}" if parents else ""
    outer = f"f({spell_list(component)}{condition})"
    inner = " ".join(f"phi({spell_list(clique)})" for clique in cliques)
    return f"{outer} ~ {inner}" if len(cliques) > 1 else outer
