"""`fastsep batch`."""

import csv
import sys
from collections.abc import Iterator, Mapping
from json import dumps
from typing import Annotated

import numpy as np
import typer

import fastsep as fs
from fastsep import catalog
from fastsep.arrays import Bools
from fastsep.backend import Answers, GraphLike, backend_of
from fastsep.catalog import Query, Shape
from fastsep.cli import options
from fastsep.cli.output import Speller, print_json_list, spell
from fastsep.cli.progress import working
from fastsep.formats import streams
from fastsep.graph import Names
from fastsep.graph.names import show
from fastsep.request import Request

_QUERIES = {
    name: query
    for name, query in catalog.QUERIES.items()
    if query.shape in (Shape.TEST, Shape.SEARCH, Shape.CLOSURE)
}
_PRINTED_AT_ONCE = 1 << 15

Columns = Mapping[str, fs.NodeSets | Bools]


def batch(
    file: options.File,
    queries: Annotated[
        str,
        typer.Argument(metavar="QUERIES", help="A table of questions, or - for standard input."),
    ],
    query: Annotated[
        str, typer.Option(metavar="NAME", help=f"What each row asks: {', '.join(_QUERIES)}.")
    ] = "is_separated",
    method: Annotated[str | None, typer.Option(metavar="NAME", help="For searches.")] = None,
    effect: Annotated[str | None, typer.Option(metavar="NAME", help="total or direct.")] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: all cores.")
    ] = None,
    json: options.Json = False,
    server: options.Server = None,
    format: options.Format = None,
    kind: options.Kind = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Answer a table of questions, a row each, and print it as CSV with the answers.

    The table has a column for each node argument of the query, such as x,y,given. A cell holds
    a name, or several as A;B or {A, B}. If any row is bad, nothing is answered.
    """
    asked = _query(query)
    settings = {k: v for k, v in (("method", method), ("effect", effect)) if v is not None}
    for option in sorted(settings.keys() - asked.options.keys()):
        raise fs.InvalidQuery(f"{asked.name} takes no --{option}")
    settings = asked.settle(settings)
    if file == queries == "-":
        raise fs.InvalidQuery("only one of the graph and the queries can come from standard input")
    graph = options.load(file, format, kind, header, encoding)
    names = graph.structure.names
    with options.answering(graph, server) as g:
        columns = _answer(g, names, queries, encoding, asked, settings, threads)
    rows = len(columns["x"])
    with working("Writing the answers", prints=True):
        if json:
            head = {"query": asked.name, **settings}
            print_json_list(head, "answers", _json_rows(columns, names), lambda: {"count": rows})
        else:
            _print_csv(columns, names)


def _query(name: str) -> Query:
    if (query := _QUERIES.get(name.replace("-", "_"))) is None:
        raise fs.InvalidQuery(f"--query must be one of {', '.join(_QUERIES)}, not {show(name)}")
    return query


def _answer(
    g: GraphLike,
    names: Names,
    path: str,
    encoding: str,
    query: Query,
    settings: Mapping[str, str],
    threads: int | None,
) -> Columns:
    """The columns of the questions, and then those of the answers."""
    from fastsep.cli import queryfile

    try:
        with working("Reading the queries"):
            table = queryfile.read(streams.decode(streams.load(path), encoding), query, names)
        with working(f"Answering {len(table):,} queries"):
            request = Request.of(query, len(table), table.columns, settings)
            try:
                answers = backend_of(g).answer(request, threads)
            except fs.InvalidQuery as error:
                raise error if error.row is None else table.error(error.row, error.reason) from None
    except fs.InvalidGraph as error:
        raise fs.InvalidQuery(f"{streams.label(path)}: {error}") from None
    return {**table.columns, **_titled(answers, query)}


def _titled(answers: Answers, query: Query) -> Columns:
    if isinstance(answers, fs.SetAnswers):
        return {"found": answers.found, "set": answers.sets}
    if isinstance(answers, fs.NodeSets):
        return {"nodes": answers}
    return {"separated" if query is catalog.IS_SEPARATED else "valid": answers}


def _chunks(columns: Columns, speller: Speller, frame: str) -> Iterator[dict[str, list[str]]]:
    """The columns as text, some rows at a time, with each set put into `frame`."""
    for start in range(0, len(columns["x"]), _PRINTED_AT_ONCE):
        chunk = {}
        for title, column in columns.items():
            part = column[start : start + _PRINTED_AT_ONCE]
            if not isinstance(part, fs.NodeSets):
                chunk[title] = np.array(["false", "true"], object)[part.astype(np.intp)].tolist()
            else:
                chunk[title] = list(map(frame.format, speller.rows(part)))
        yield chunk


def _json_rows(columns: Columns, names: Names) -> Iterator[Iterator[str]]:
    row = "{{" + ", ".join(f'"{title}": {{}}' for title in columns) + "}}"
    for chunk in _chunks(columns, Speller(names, dumps), "[{}]"):
        _blank_missing_sets(chunk, "null")
        yield map(row.format, *chunk.values())


def _print_csv(columns: Columns, names: Names) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    for chunk in _chunks(columns, Speller(names, spell), "{{{}}}"):
        _blank_missing_sets(chunk, "")
        for side in chunk.keys() & {"x", "y"}:
            chunk[side] = [text if "," in text else text[1:-1] for text in chunk[side]]
        writer.writerows(zip(*chunk.values(), strict=True))


def _blank_missing_sets(chunk: dict[str, list[str]], blank: str) -> None:
    """Where no set exists, the answer must not read as the empty set."""
    if "found" in chunk:
        pairs = zip(chunk["found"], chunk["set"], strict=True)
        chunk["set"] = [text if found == "true" else blank for found, text in pairs]
