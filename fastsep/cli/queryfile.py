"""Reading a table of queries, a run of rows at a time, so that it may be larger than memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from fastsep.backend.query import Query
from fastsep.cli import questions
from fastsep.cli.questions import Carried, Questions, holds_nodes, role_of
from fastsep.cli.typed import TypedSets
from fastsep.core.arrays import Int64s
from fastsep.core.extras import ARROW, require
from fastsep.core.loading import load
from fastsep.core.names import Names
from fastsep.text.reading import InvalidText, is_parquet, read_blocks
from fastsep.text.table import Row, TextTable, filled, unprotect

# About what a row takes as text.
_CHARACTERS_A_ROW = 32


def read(
    file: BinaryIO | str,
    encoding: str | None,
    query: Query[Any],
    names: Names,
    rows: int,
    keep: bool,
    carried: Carried,
) -> Iterator[Questions]:
    """Runs of about that many rows, at least one, from an open file or a folder of Parquet parts.

    To `keep` bad rows is to note their errors.
    """
    if isinstance(file, str) or _starts_as_parquet(file):
        require("pyarrow", "reading Parquet", ARROW)
        yield from load("fastsep.cli.parquetfile:read")(file, query, names, rows, keep, carried)
        return
    blocks = read_blocks(file, encoding, rows * _CHARACTERS_A_ROW)
    table, layout, first = _layout(next(blocks), query, names, keep)
    yield layout.read(table, first)
    for block in blocks:
        yield layout.read(table := table.followed_by(block), 0)


def _starts_as_parquet(file: BinaryIO) -> bool:
    start = file.read(8)
    file.seek(0)
    return is_parquet(start)


@dataclass(frozen=True)
class _Layout:
    """What the top of a file says about all of its rows."""

    query: Query[Any]
    names: Names
    keep: bool
    titles: Row
    places: dict[str, int]
    others: dict[int, InvalidText]  # the other columns, each with the error if it holds nodes

    def read(self, table: TextTable, start: int) -> Questions:
        plain = TypedSets(self.names, suggest=False)
        for i, error in self.others.items():
            if holds_nodes({row[i] for row in table.rows(start) if len(row) > i}, plain):
                raise error
        places, least = list(self.places.values()), len(_required(self.query))
        table.every_row, table.misshapen = True, {} if self.keep else None
        cells = table.cells(start, places, len(self.titles), least)
        typed, most = (plain, None) if self.keep else (TypedSets(self.names), 1)
        sets, row_of, reasons = questions.sets_of(cells.texts, typed, most)
        if reasons and not self.keep:
            code, reason = reasons.popitem()
            row, column = np.argwhere(cells.codes == code)[0]
            raise table.error(cells.rows[row], reason, places[column])
        codes = dict(zip(self.places, cells.codes.T, strict=True))
        columns = {name: questions.column_from(sets, row_of[codes[name]]) for name in codes}
        # In these rows the cells cannot be matched to columns, so none is read as a question.
        is_misshapen = np.isin(cells.rows, list(table.misshapen or ()))

        def as_given(name: str, rows: Int64s) -> list[Any]:
            each = zip(codes[name][rows].tolist(), is_misshapen[rows].tolist(), strict=True)
            return [None if lost else unprotect(cells.texts[code]) for code, lost in each]

        errors, unread = None, {}
        if self.keep:
            errors, by_code = (
                np.full(len(cells.rows), None),
                questions.reasons_by_code(reasons, len(cells.texts)),
            )
            for name in reversed(codes):
                is_bad = by_code.astype(bool)[codes[name]]
                unread[name] = is_bad | is_misshapen
                errors[is_bad] = by_code[codes[name][is_bad]]
            for at, reason in (table.misshapen or {}).items():
                errors[np.searchsorted(cells.rows, at)] = reason
        return Questions(
            columns,
            lambda row, reason: table.error(cells.rows[row], reason),
            errors,
            unread,
            as_given,
        )


def _required(query: Query[Any]) -> set[str]:
    return {name for name, column in query.columns.items() if column.required}


def _layout(
    text: str, query: Query[Any], names: Names, keep: bool
) -> tuple[TextTable, _Layout, int]:
    """The table, its layout and its first question's row. With no header, columns go by place."""
    typed = TypedSets(names, suggest=False)

    def is_header(row: Row) -> bool:
        # Nodes are often named X and Y. So a row of node names is a header only if it has the exact
        # titles.
        is_question = all(holds_nodes([cell], typed) for cell in row if cell)
        titles = set(row) if is_question else {role_of(cell, query) for cell in row}
        return _required(query) <= titles and (
            not is_question or titles <= {*query.columns, "z", ""}
        )

    table = TextTable(text, is_header)
    table.require_narrow()
    table.blank_missing()
    if (at := table.titles_at) is None:
        start, titles = _first_question(table, query, typed), list(query.columns)
    else:
        start, titles = at + 1, table.titles(at)
    error = partial(table.error, at or 0)
    places, others = questions.places_of(titles, query, error)
    for i, row in enumerate(table.head[: at or 0]):
        if filled(row) > 1 and all(holds_nodes([cell], typed) for cell in row[:2]):
            raise table.error(i, "this looks like a question, but stands above the header")
    lost = {i: error(questions.lost_column(titles[i], query), i) for i in others}
    return table, _Layout(query, names, keep, titles, places, lost), start


def _first_question(table: TextTable, query: Query[Any], typed: TypedSets) -> int:
    start = table.first()
    if start is None:
        raise InvalidText(f"found no questions, and no header such as {','.join(query.columns)}")
    if not holds_nodes(table.head[start], typed):
        reason = f"this row has no node of the graph, and is no header: {','.join(query.columns)}"
        raise table.error(start, reason)
    if {role_of(cell, query) for cell in table.head[start] if cell} <= set(query.columns):
        reason = "cannot tell if this row is a header or a question; start the file with the line "
        raise table.error(start, reason + ",".join(query.columns))
    return start
