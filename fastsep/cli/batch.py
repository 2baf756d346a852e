"""`fastsep batch`."""

import sys
from collections.abc import Iterator, Mapping
from json import dumps
from typing import Annotated

import numpy as np
import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import Context
from fastsep.cli.options import named
from fastsep.cli.output import Speller, note, print_json_list
from fastsep.cli.progress import working
from fastsep.core.costs import Costs
from fastsep.core.names import Names, show
from fastsep.core.query import QUERIES
from fastsep.core.request import Request
from fastsep.core.spelling import spell
from fastsep.formats.frames import Columns, titled
from fastsep.queries.asking import backend_of

_QUERIES = {name: query for name, query in sorted(QUERIES.items()) if query.has_rows}
_PRINTED_AT_ONCE = 1 << 15

# How a column's names are spelled, and the template for those of a row.
Cell = tuple[Speller, str]

_INCONCLUSIVE = (
    "with feedback, a row without a valid set is no proof that adjustment fails: the criterion is "
    "sufficient, but not known to be necessary."
)


def batch(
    ctx: Context,
    queries: Annotated[
        str,
        typer.Argument(metavar="QUERIES", help="A table of questions, or - for standard input."),
    ],
    query: Annotated[str, named(f"What each row asks: {', '.join(_QUERIES)}.")] = "is_separated",
    method: Annotated[str | None, named("For searches.")] = None,
    effect: Annotated[str | None, named("total or direct.")] = None,
    criterion: options.Criterion = None,
    rule: Annotated[
        str | None, typer.Option(metavar="N", help="Of do-calculus: 1, 2 or 3.")
    ] = None,
    cost: options.Cost = None,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: all cores.")
    ] = None,
    scheduler: options.Scheduler = None,
    parquet: options.Parquet = None,
    queries_encoding: Annotated[
        str | None, named("The questions' text encoding, if need be.")
    ] = None,
) -> None:
    """Answer a table of questions, a row each, and print it as CSV with the answers.

    The table has a column for each node argument of the query, such as x,y,given. A cell holds
    a name, or several as A;B or {A, B}. If any row is bad, nothing is answered.
    """
    from fastsep.cli import queryfile

    if (asked := _QUERIES.get(query.replace("-", "_"))) is None:
        raise fs.InvalidQuery(f"--query must be one of {', '.join(_QUERIES)}, not {show(query)}")
    typed = {"method": method, "effect": effect, "criterion": criterion, "rule": rule}
    settings = {option: value for option, value in typed.items() if value is not None}
    if option := min(settings.keys() - asked.options.keys(), default=None):
        raise fs.InvalidQuery(f"{asked.name} takes no --{option}")
    if "rule" in asked.options and rule is None:
        raise fs.InvalidQuery(f"{asked.name} needs --rule 1, 2 or 3")
    settings = asked.settle(settings)
    if ctx.path == queries == "-":
        raise fs.InvalidQuery("only one of the graph and the queries can come from standard input")
    names = ctx.graph.structure.names
    with (
        options.answering(ctx.graph, ctx.server, scheduler) as g,
        queryfile.reading(queries, queries_encoding, asked, names) as questions,
    ):
        rows = len(questions["x"])
        request = Request.of(asked, rows, questions, settings)
        if (costs := ctx.typed.costs(cost)) is not None:
            request = request.with_costs(Costs.of(names, costs))
        if parquet is not None:
            ctx.write_parquet(g, parquet, request)
            return
        with working(f"Answering {request.rows:,} queries"):
            answers = backend_of(g).answer(request, threads)
    if isinstance(answers, fs.SetAnswers):
        columns = {**questions, **titled(answers)}
    else:
        verdict = "separated" if asked.answer.field == "separated" else "valid"
        columns = {**questions, "nodes" if isinstance(answers, fs.NodeSets) else verdict: answers}
    with working("Writing the answers", prints=True):
        if ctx.json:
            head = {"query": asked.name, **settings}
            print_json_list(head, "answers", _json_rows(columns, names), lambda: {"count": rows})
        else:
            _print_csv(columns, names)
    if ctx.graph.kind in asked.scope.inconclusive:
        note(_INCONCLUSIVE)


def _rows(
    columns: Columns, cells: Mapping[str, Cell], none: str, row: str
) -> Iterator[Iterator[str]]:
    """The rows as text, some at a time. Where no set exists, `none` stands in its place."""
    for start in range(0, len(columns["x"]), _PRINTED_AT_ONCE):
        rows = slice(start, start + _PRINTED_AT_ONCE)
        part = {title: column[rows] for title, column in columns.items()}
        texts = {}
        for title, column in part.items():
            if isinstance(column, fs.NodeSets):
                speller, template = cells[title]
                texts[title] = list(map(template.__mod__, speller.rows(column)))
            else:
                texts[title] = list(map(("false", "true").__getitem__, column.tolist()))
        if isinstance(found := part.get("found"), np.ndarray):
            texts["set"] = np.where(found, np.array(texts["set"], object), none).tolist()
        yield map(row.__mod__, zip(*texts.values(), strict=True))


def _json_rows(columns: Columns, names: Names) -> Iterator[Iterator[str]]:
    row = "{" + ", ".join(f'"{title}": %s' for title in columns) + "}"
    return _rows(columns, dict.fromkeys(columns, (Speller(names, dumps), "[%s]")), "null", row)


def _print_csv(columns: Columns, names: Names) -> None:
    """A set is `"{A, B}"`, but a column x or y of single nodes just has their names."""
    from fastsep.text.table import quote

    in_quotes = Speller(names, lambda v: spell(v).replace('"', '""'))
    cells = dict.fromkeys(columns, (in_quotes, '"{%s}"'))
    for side in ("x", "y"):
        if isinstance(column := columns.get(side), fs.NodeSets) and column.one_a_row:
            cells[side] = Speller(names, lambda v: quote(spell(v))), "%s"
    print(",".join(columns))
    for rows in _rows(columns, cells, "", ",".join(["%s"] * len(columns)) + "\n"):
        sys.stdout.write("".join(rows))
