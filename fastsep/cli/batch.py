"""`fastsep batch`."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from json import dumps
from typing import Annotated, Any

import numpy as np
import typer

import fastsep as fs
from fastsep.cli import marks, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import Speller, print_json_list
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.arrays import Bools
from fastsep.core.costs import Costs
from fastsep.core.names import Names, show
from fastsep.core.query import QUERIES, Query
from fastsep.core.request import Request
from fastsep.core.sets import Answers
from fastsep.core.spelling import spell
from fastsep.queries.asking import backend_of
from fastsep.text import InvalidText, label, read_text

_QUERIES = {name: query for name, query in sorted(QUERIES.items()) if query.has_rows}
_PRINTED_AT_ONCE = 1 << 15

Columns = Mapping[str, fs.NodeSets | Bools]
# How a column's names are spelled, and the frame around those of a row.
Cell = tuple[Speller, str]

_INCONCLUSIVE = (
    "with feedback, a row without a valid set is no proof that adjustment fails: the criterion is "
    "sufficient, but not known to be necessary."
)


def batch(
    file: GraphFile,
    queries: Annotated[
        str,
        typer.Argument(metavar="QUERIES", help="A table of questions, or - for standard input."),
    ],
    query: Annotated[
        str, typer.Option(metavar="NAME", help=f"What each row asks: {', '.join(_QUERIES)}.")
    ] = "is_separated",
    method: Annotated[str | None, typer.Option(metavar="NAME", help="For searches.")] = None,
    effect: Annotated[str | None, typer.Option(metavar="NAME", help="total or direct.")] = None,
    criterion: options.Criterion = None,
    rule: Annotated[
        str | None, typer.Option(metavar="N", help="Of do-calculus: 1, 2 or 3.")
    ] = None,
    cost: options.Cost = None,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: all cores.")
    ] = None,
    json: options.Json = False,
    server: options.Server = None,
    scheduler: options.Scheduler = None,
    parquet: options.Parquet = None,
    queries_encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The questions' text encoding, if need be.")
    ] = None,
) -> None:
    """Answer a table of questions, a row each, and print it as CSV with the answers.

    The table has a column for each node argument of the query, such as x,y,given. A cell holds
    a name, or several as A;B or {A, B}. If any row is bad, nothing is answered.
    """
    asked = _query(query)
    typed = {"method": method, "effect": effect, "criterion": criterion, "rule": rule}
    settings = {option: value for option, value in typed.items() if value is not None}
    if option := min(settings.keys() - asked.options.keys(), default=None):
        raise fs.InvalidQuery(f"{asked.name} takes no --{option}")
    if "rule" in asked.options and rule is None:
        raise fs.InvalidQuery(f"{asked.name} needs --rule 1, 2 or 3")
    settings = asked.settle(settings)
    if file.path == queries == "-":
        raise fs.InvalidQuery("only one of the graph and the queries can come from standard input")
    graph = file.load()
    names = graph.structure.names
    with (
        options.answering(graph, server, scheduler) as g,
        _reading(queries, queries_encoding, asked, settings, names) as (request, asked_columns),
    ):
        if (costs := TypedSets(names).costs(cost)) is not None:
            request = request.with_costs(Costs.of(names, costs))
        if parquet is not None:
            options.write_parquet(g, parquet, request, json)
            return
        with working(f"Answering {request.rows:,} queries"):
            answers = backend_of(g).answer(request, threads)
    columns = {**asked_columns, **_titled(answers, asked)}
    rows = len(columns["x"])
    with working("Writing the answers", prints=True):
        if json:
            head = {"query": asked.name, **settings}
            print_json_list(head, "answers", _json_rows(columns, names), lambda: {"count": rows})
        else:
            _print_csv(columns, names)
    if graph.kind in asked.scope.inconclusive:
        marks.note(_INCONCLUSIVE)


def _query(name: str) -> Query[Any]:
    if (query := _QUERIES.get(name.replace("-", "_"))) is None:
        raise fs.InvalidQuery(f"--query must be one of {', '.join(_QUERIES)}, not {show(name)}")
    return query


@contextmanager
def _reading(
    path: str, encoding: str | None, query: Query[Any], settings: Mapping[str, str], names: Names
) -> Iterator[tuple[Request, Columns]]:
    """A file's request and its columns. Within the block, a bad row is named by its line."""
    from fastsep.cli import queryfile

    try:
        with working("Reading the queries"):
            table = queryfile.read(read_text(path, encoding), query, names)
        try:
            yield Request.of(query, len(table), table.columns, settings), table.columns
        except fs.InvalidQuery as error:
            raise error if error.row is None else table.error(error.row, error.reason) from None
    except InvalidText as error:
        reason = str(error).replace("`encoding=`, or --encoding", "--queries-encoding")
        raise fs.InvalidQuery(f"{label(path)}: {reason}") from None


def _titled(answers: Answers, query: Query[Any]) -> Columns:
    if isinstance(answers, fs.SetAnswers):
        proven = {} if answers.guaranteed is None else {"guaranteed": answers.guaranteed}
        return {"found": answers.found, "set": answers.sets, **proven}
    if isinstance(answers, fs.NodeSets):
        return {"nodes": answers}
    return {"separated" if query.answer.field == "separated" else "valid": answers}


def _rows(
    columns: Columns, cells: Mapping[str, Cell], none: str, row: str
) -> Iterator[Iterator[str]]:
    """The rows as text, some at a time. Where no set exists, `none` stands in its place."""
    for start in range(0, len(columns["x"]), _PRINTED_AT_ONCE):
        part = {
            title: column[start : start + _PRINTED_AT_ONCE] for title, column in columns.items()
        }
        texts = {}
        for title, column in part.items():
            if isinstance(column, fs.NodeSets):
                speller, frame = cells[title]
                texts[title] = list(map(frame.__mod__, speller.rows(column)))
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

    cells = dict.fromkeys(
        columns, (Speller(names, lambda v: spell(v).replace('"', '""')), '"{%s}"')
    )
    for side in ("x", "y"):
        if isinstance(column := columns.get(side), fs.NodeSets) and column.one_a_row:
            cells[side] = Speller(names, lambda v: quote(spell(v))), "%s"
    print(",".join(columns))
    for rows in _rows(columns, cells, "", ",".join(["%s"] * len(columns)) + "\n"):
        sys.stdout.write("".join(rows))
