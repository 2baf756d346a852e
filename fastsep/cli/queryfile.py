"""A table of queries: a column for each node argument, and a row for each question."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.arrays import Int32s, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, show
from fastsep.core.query import Query
from fastsep.core.sets import NodeSets
from fastsep.text.reading import InvalidText, label, read_text
from fastsep.text.table import Cells, Row, Table, filled, strip, unprotect

_SYNONYMS = {"exposure": "x", "treatment": "x", "outcome": "y", "instrument": "z"}
_CONDITIONING = re.compile(r"z|given|cond(ition(ing|ed)?)?(set|on)?|adjust(ed|ment)?(set)?")
# Columns that may hold names, or numbers like names, and are still no part of the question.
_IGNORED_TITLES = ("", "id", "row", "index", "note", "notes", "comment", "set", "nodes")
_TEXTS_AT_ONCE = 1 << 16


@contextmanager
def reading(
    path: str, encoding: str | None, query: Query[Any], names: Names
) -> Iterator[dict[str, NodeSets]]:
    """The columns that a file gives. Within the block, a bad row is named by its line."""
    try:
        with working("Reading the queries"):
            columns, table, cells = _read(read_text(path, encoding), query, names)
        try:
            yield columns
        except InvalidQuery as error:
            if error.row is None:
                raise
            raise table.error(cells.rows[error.row], error.reason) from None
    except InvalidText as error:
        reason = str(error).replace("`encoding=`, or --encoding", "--queries-encoding")
        raise InvalidQuery(f"{label(path)}: {reason}") from None


def _read(text: str, query: Query[Any], names: Names) -> tuple[dict[str, NodeSets], Table, Cells]:
    """Without a header, the columns are the query's, in order."""
    required = {name for name, column in query.columns.items() if column.required}
    typed = TypedSets(names, suggest=False)

    def is_header(row: Row) -> bool:
        # Nodes are often named X and Y. Beside those, only the exact titles make a header.
        is_question = all(_holds_nodes(cell, typed) for cell in row if cell)
        titles = set(row) if is_question else {_role(cell, query) for cell in row}
        return required <= titles and (not is_question or titles <= {*query.columns, "z", ""})

    table = Table(text, is_header)
    table.require_narrow()
    table.blank_missing()
    if table.titles_at is None:
        start, titles = _first_question(table, query, typed), list(query.columns)
    else:
        start, titles = table.titles_at + 1, table.titles(table.titles_at)
        _check_titles(table, table.titles_at, titles, query, typed)
    places = {_role(title, query): i for i, title in enumerate(titles)}
    places = {column: places[column] for column in query.columns if column in places}
    cells = table.cells(start, list(places.values()), len(titles), len(required))
    sets, row_of = _distinct_sets(table, cells, TypedSets(names), list(places.values()))
    columns = {
        column: _take(sets, row_of[codes])
        for column, codes in zip(places, cells.codes.T, strict=True)
    }
    return columns, table, cells


def _role(title: str, query: Query[Any]) -> str:
    word = re.sub(r"[#\s_.]", "", title.lower())
    if _CONDITIONING.fullmatch(word) and word not in query.columns:
        return "given" if "given" in query.columns else "z"
    return _SYNONYMS.get(word, word)


def _holds_nodes(cell: str, typed: TypedSets) -> bool:
    try:
        return bool(typed.positions(unprotect(cell)))
    except InvalidQuery:
        return False


def _first_question(table: Table, query: Query[Any], typed: TypedSets) -> int:
    start = table.first()
    if start is None:
        raise InvalidText(f"found no questions, and no header such as {','.join(query.columns)}")
    if not any(_holds_nodes(cell, typed) for cell in table.head[start]):
        reason = f"this row has no node of the graph, and is no header: {','.join(query.columns)}"
        raise table.error(start, reason)
    if {_role(cell, query) for cell in table.head[start] if cell} <= set(query.columns):
        reason = "cannot tell if this row is a header or a question; start the file with the line "
        raise table.error(start, reason + ",".join(query.columns))
    return start


def _check_titles(table: Table, at: int, titles: Row, query: Query[Any], typed: TypedSets) -> None:
    """A question must not lose a column, or a row, just because its title was not understood."""
    roles = [_role(title, query) for title in titles]
    for i, role in enumerate(roles):
        if role in query.columns and roles.index(role) < i:
            raise table.error(at, f"a second column stands for {role}", i)
        if role in query.columns or role in _IGNORED_TITLES:
            continue
        below = {row[i] for row in table.rows(at + 1) if len(row) > i}
        if any(_holds_nodes(strip(cell), typed) for cell in below):
            reason = f"the column {show(titles[i])} holds nodes, but {query.name} takes only "
            raise table.error(at, reason + ", ".join(query.columns), i)
    for i, row in enumerate(table.head[:at]):
        if filled(row) > 1 and all(_holds_nodes(cell, typed) for cell in row[:2]):
            raise table.error(i, "this looks like a question, but stands above the header")


def _distinct_sets(
    table: Table, cells: Cells, typed: TypedSets, places: list[int]
) -> tuple[NodeSets, Int32s]:
    """The sets that the cells' distinct texts stand for, and the row among them of each text."""
    parts: list[NodeSets] = []
    row_of = np.empty(len(cells.texts), np.int32)
    for start in range(0, len(cells.texts), _TEXTS_AT_ONCE):
        texts = cells.texts[start : start + _TEXTS_AT_ONCE]
        members, sizes, left = typed.split_all(texts)
        others = []
        for i in np.flatnonzero(left).tolist():
            try:
                others.append(typed.positions(unprotect(texts[i])))
            except InvalidQuery as error:
                row, column = np.argwhere(cells.codes == start + i)[0]
                raise table.error(cells.rows[row], error.reason, places[column]) from None
        parts += NodeSets(members, offsets_of(sizes[~left])), NodeSets.from_rows(others)
        row_of[start + np.argsort(left, kind="stable")] = np.arange(start, start + len(texts))
    return NodeSets.concatenate(parts), row_of


def _take(sets: NodeSets, rows: Int32s) -> NodeSets:
    """The column whose row i is `sets[rows[i]]`."""
    sizes, starts = sets.sizes[rows], sets.offsets[rows]
    if (sizes == 1).all():
        return NodeSets(sets.indices[starts])
    offsets = offsets_of(sizes)
    return NodeSets(
        sets.indices[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])], offsets
    )
