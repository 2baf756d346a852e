"""`fastsep independencies`."""

from collections.abc import Iterator
from json import dumps
from typing import Annotated

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.options import named
from fastsep.cli.output import (
    LimitedChunks,
    Speller,
    counted,
    lines_for_terminal,
    print_json_list,
    print_lines,
)
from fastsep.cli.progress import Work, working
from fastsep.core.names import Name, Names
from fastsep.core.spelling import spell
from fastsep.queries.asking import GraphLike
from fastsep.queries.independencies import Basis

_BASES = {
    "missing_edge": "every minimal separator of every pair",
    "pairwise": "one minimal separator for each pair",
    "local": "at most one statement for each node",
}


def independencies(
    ctx: Context,
    basis: Annotated[
        Basis, named("; ".join(f"{k}: {v}" for k, v in _BASES.items()))
    ] = "missing_edge",
    x: options.X = None,
    y: options.Y = None,
    limit: options.Limit = None,
    scheduler: options.Scheduler = None,
    parquet: options.Parquet = None,
) -> None:
    """List the independencies that the graph implies.

    With -x and -y, list only theirs: one for each minimal separator.
    """
    if bool(x) != bool(y) or (x and basis != "missing_edge"):
        raise fs.InvalidQuery("-x and -y go together, and with the basis missing_edge only")
    if parquet is not None and (x or limit):
        raise fs.InvalidQuery("--parquet writes a whole basis, so it takes no -x, -y or --limit")
    names = ctx.graph.structure.names
    xs, ys = map(ctx.typed.nodes, (x, y))
    answering = options.answering(ctx.graph, ctx.server, scheduler)
    with answering as g, working("Listing", prints=True) as work:
        if parquet is not None:
            ctx.write_parquet(
                g, parquet, Request.of(QUERIES["implied_independencies"], 1, {}, {"basis": basis})
            )
            return
        chunks = _of_pair(g, names, xs, ys) if x else fs.batch.implied_independencies(g, basis)
        if x:
            ctx.note_unused()
        listing = LimitedChunks(chunks, limit if ctx.json else limit or lines_for_terminal())
        if ctx.json:
            statement = '{{"x": [{}], "y": [{}], "given": [{}]}}'.format
            print_json_list(
                {"basis": basis},
                "independencies",
                (map(statement, *c) for c in _spelled(listing, Speller(names, dumps), work)),
                lambda: {"count": listing.count, "truncated": not listing.complete},
            )
            return
        statements = (
            f"{u} _||_ {v} | {z}" if z else f"{u} _||_ {v}"
            for columns in _spelled(listing, Speller(names, spell), work)
            for u, v, z in zip(*columns, strict=True)
        )
        print_lines(statements)
    print(_summary(listing, basis, bool(x)))
    if not (listing.complete or limit):
        print("That is the limit on a terminal. For more, raise --limit, or use a pipe or a file.")


def _of_pair(
    g: GraphLike, names: Names, x: list[Name], y: list[Name]
) -> Iterator[fs.Independencies]:
    def row(nodes: object) -> fs.NodeSets:
        return fs.NodeSets.from_rows([sorted(names.positions(nodes))])

    return (fs.Independencies(row(x), row(y), row(z)) for z in fs.minimal_separators(g, x, y))


def _spelled(listing: LimitedChunks, speller: Speller, work: Work) -> Iterator[list[list[str]]]:
    for chunk in listing:
        work.status = f": {counted(listing.count, 'statement')}"
        yield [speller.rows(column) for column in (chunk.x, chunk.y, chunk.given)]


def _summary(listing: LimitedChunks, basis: str, of_pair: bool) -> str:
    count = counted(listing.count, "statement")
    if not listing.complete:
        return f"Cut off at the limit of {count}; the {basis} basis has more."
    if of_pair:
        found = f"{count}: every minimal separator of this pair."
        return found if listing.count else "No set of observed nodes separates them."
    return f"{count} in the {basis} basis ({_BASES[basis]})."
