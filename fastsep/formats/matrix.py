"""Adjacency matrices as text. What the numbers mean is up to `fastsep.interop.adjacency`."""

import math
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from fastsep.core.errors import InvalidGraph, LimitExceeded, UnsupportedQuery
from fastsep.core.members import Members
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.formats import columns, writing
from fastsep.interop.adjacency import add_entries, implied_kind
from fastsep.interop.builder import GraphBuilder
from fastsep.interop.to_adjacency import to_adjacency
from fastsep.text.table import (
    SPREADSHEET_ERRORS,
    Row,
    TextTable,
    filled,
    is_comment,
    quote,
    strip,
    unprotect,
)

# As text, a matrix of this many nodes takes 200 MB.
MAX_WRITTEN_NODES = 10_000

_WORDS = {"": 0.0, ".": 0.0, "false": 0.0, "true": 1.0, "na": math.nan, "nan": math.nan}
# A spreadsheet's errors are numbers that are missing, so that each is reported in its own place.
_WORDS |= dict.fromkeys(map(str.lower, SPREADSHEET_ERRORS), math.nan)
_NUMBER = re.compile(r"[-+]?(?:\d++[.,]?\d*+|[.,]\d++)(?:e[-+]?\d++)?", re.ASCII)
_PRINTED_BY_PCALG = re.compile(r"Adjacency Matrix 'amat' \(\d+ x \d+\) of type .(cpdag|pag).:")
_ZEROS = frozenset(("", "0", "0.0", "FALSE", "False"))


class _Row(NamedTuple):
    """A row without its plain zeros, so that memory goes with the number of edges."""

    at: int
    first: str
    length: int
    filled: int
    cells: dict[int, str]


def _value(cell: str) -> float | None:
    cell = strip(cell).lower()
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else _WORDS.get(cell)


def _is_numeric(cells: Row) -> bool:
    return all(_value(cell) is not None for cell in set(cells))


def _has_content(row: Row) -> bool:
    return filled(row) > is_comment(row)


def _top(table: TextTable) -> int | None:
    """The matrix's first row, below any title: the first with a row of numbers under it."""
    rows = [(i, row) for i, row in enumerate(table.head) if _has_content(row)]
    for (i, row), (_, below) in pairwise(rows):
        words = sum(_value(cell) is None for cell in below[1:])  # a few are errors, reported later
        is_below = words * 5 < len(below) or _is_labelled_by(row, below)
        if filled(row) > 1 and len(row) + 1 >= filled(below) and is_below:
            return i
    return None


def _is_labelled_by(titles: Row, row: Row) -> bool:
    """Whether a row of a matrix starts with the name of one of the columns above it."""
    if not titles[0]:
        return row[0] in titles[1 : filled(titles)]
    return row[0] in titles[:2] and len(row) > 2 and _is_mostly_numeric(row[1:])


def _is_mostly_numeric(cells: Row) -> bool:
    return 2 * sum(bool(cell) and _value(cell) is not None for cell in cells) > len(cells)


def _names_first(text: str) -> str:
    """The text, with the column of row names moved to the front if it stands elsewhere."""
    table = TextTable(text)
    if len(rows := list(filter(_has_content, table.head))) < 3 or not _is_numeric(
        [r[0] for r in rows[1:]]
    ):
        return text
    titles = set(rows[0]) - {""}
    for j, (_, *names) in enumerate(zip(*rows, strict=False)):
        if len(set(names) & titles) == len(names) and not _is_numeric(names):
            moved = ([*row[j : j + 1], *row[:j], *row[j + 1 :]] for row in table.rows())
            return "\n".join("\t".join(map(quote, row)) for row in moved)
    return text


def is_matrix(text: str) -> bool:
    """Whether a table is a matrix rather than an edge list."""
    if _PRINTED_BY_PCALG.search(text, 0, 1 << 16):
        return True
    table = TextTable(_names_first(text), columns.is_header)
    if (top := _top(table)) is None:
        return False
    first, *body = filter(_has_content, table.head[top:])
    if table.titles_at is not None and table.titles_at < top:
        return False
    labels = {row[0] for row in body}
    if labels <= set(first[1:]) - {""} and (not first[0] or len(labels) == filled(first) - 1 > 1):
        return True
    if filled(first) > 3 and _is_numeric(body[0][1:]) and table.titles_at != top:
        return True
    rows = [row[: max(filled(row), filled(first))] for row in (first, *body)]
    unlabelled = [row[1:] for row in rows[1:] if table.titles_at is None]
    squares = rows, rows[1:], unlabelled
    return any(_is_small_matrix(square, table.titles_at is not None) for square in squares)


def _is_small_matrix(rows: list[Row], has_edge_titles: bool) -> bool:
    """Whether a square of numbers has a diagonal of zeros, and is unlikely as an edge list."""
    if len(rows) < 2 or any(len(row) != len(rows) or "" in row for row in rows):
        return False
    values = [[_value(cell) for cell in row] for row in rows]
    distinct = set(chain.from_iterable(values))
    hollow = None not in distinct and not any(row[i] for i, row in enumerate(values))
    is_wide = len(rows) > 2 and not has_edge_titles
    return hollow and (is_wide or distinct <= {-1, 0, 1} or not all(map(any, values)))


def read(text: str, header: bool | None, convention: str | None) -> GraphBuilder:
    """Read a matrix that has column names, row and column names, or neither."""
    if printed := _PRINTED_BY_PCALG.search(text, 0, 1 << 16):
        convention = convention or {"cpdag": "column_to_row", "pag": "pcalg_pag"}[printed[1]]
    table = TextTable(_PRINTED_BY_PCALG.sub("", text, 1) if printed else _names_first(text))
    if (top := _top(table)) is None and (top := table.first()) is None:
        raise InvalidGraph("found no matrix in the first rows")
    rows = [
        _Row(at, strip(row[0]), len(row), filled(row), _without_zeros(row))
        for at, row in enumerate(table.rows(top), top)
        if _has_content(row)
    ]
    titles = table.head[top][: filled(table.head[top])]
    if header is None:
        header = _is_header(titles, len(rows))
    if not header:
        titles = list(map(str, range(len(rows))))
    elif (rows := rows[1:]) and _lacks_corner(titles, rows):
        titles = ["", *titles]
    labelled = not titles[0] or (len(titles) > len(rows) and _has_labels(titles[1:], rows))
    if len(titles) - labelled != len(rows):
        shape = f"{len(rows)} rows and {len(titles) - labelled} columns"
        raise table.error(top, f"an adjacency matrix is square, but this table has {shape}")
    builder = GraphBuilder()
    for j, title in enumerate(titles[labelled:], labelled):
        if not title or unprotect(title) in builder.ids:
            raise table.error(top, f"each column needs a name of its own, not {show(title)}", j)
        builder.node(unprotect(title))
    sources = _row_nodes(table, rows, builder) if labelled else list(range(len(rows)))
    u, v, values = np.reshape(_entries(table, rows, sources, labelled), (-1, 3)).T
    add_entries(builder, u, v, values, convention)
    if printed and "--" in builder.edges:
        builder.kind = builder.kind or "cpdag"
    return builder


def _is_header(first: Row, rows: int) -> bool:
    """Whether the first of that many rows names the columns."""
    # pandas numbers the columns. Without its last row, such a table would pass for a square one.
    # Up to 3, the numbers could be the codes of edges.
    is_numbering = len(first) > 4 and first == list(map(str, range(len(first))))
    is_numbers = _is_numeric(first) or _is_mostly_numeric(first)
    return is_numbering or not (first[0] and is_numbers and len(first) == rows)


def _without_zeros(row: Row) -> dict[int, str]:
    return {j: cell for j, cell in enumerate(row) if cell not in _ZEROS}


def _lacks_corner(titles: Row, rows: list[_Row]) -> bool:
    """R's `write.table` has no cell above the row names."""
    return bool(titles[0]) and all(row.filled == len(titles) + 1 for row in rows)


def _has_labels(names: Row, rows: list[_Row]) -> bool:
    return {row.first for row in rows} <= set(names) or not _is_numeric([r.first for r in rows])


def _row_nodes(table: TextTable, rows: list[_Row], builder: GraphBuilder) -> list[int]:
    """The node of each row: by name, in any order, or by place if the rows are just numbered."""
    labels, n = [unprotect(row.first) for row in rows], len(rows)
    if set(labels) == builder.ids.keys():
        return [builder.ids[label] for label in labels]
    numbered = any(labels == [str(i + start) for i in range(n)] for start in (0, 1))
    # R turns `blood pressure` into `blood.pressure` and `1a` into `X1a`, in column names only.
    mangled = [re.sub(r"^(?=[\d_])", "X", re.sub(r"\W", ".", label)) for label in labels]
    if not numbered and mangled == builder.names:
        builder.names = labels
    elif not numbered:
        unused = set(builder.ids)
        for row, label in zip(rows, labels, strict=True):
            if label not in unused:
                raise table.error(row.at, f"the row {show(label)} has no column of its own", 0)
            unused.remove(label)
    return list(range(n))


def _entries(
    table: TextTable, rows: list[_Row], sources: list[int], skip: int
) -> list[tuple[int, int, float]]:
    entries, width = [], len(rows) + skip
    for u, row in zip(sources, rows, strict=True):
        if row.length < width or row.filled > width:
            raise table.error(row.at, f"{row.length} cells, where {width} are expected")
        for j, cell in row.cells.items():
            value = _value(cell) if j >= skip else 0.0
            if value is None or (math.isnan(value) and j - skip != u):
                raise table.error(row.at, f"{show(cell)} does not say if there is an edge", j)
            if value and not math.isnan(value):
                entries.append((u, j - skip, value))
    return entries


def write(graph: Structure, delimiter: str, convention: str | None) -> Iterator[str]:
    """The lines of a table with the names above the columns and before the rows."""
    if len(graph.names) > MAX_WRITTEN_NODES:
        raise LimitExceeded(
            f"a matrix of {len(graph.names):,} nodes is past the limit of {MAX_WRITTEN_NODES:,}; "
            "write an edge list"
        )
    if not len(graph.names):
        raise writing.refusal("a matrix", "a graph without nodes")
    cells = writing.table_cells("a matrix", writing.texts(graph))
    writing.require_unmarked("a matrix", graph)
    try:
        (matrix,) = to_adjacency(Members.of_graph(graph), convention)
    except UnsupportedQuery as error:
        raise InvalidGraph(str(error)) from None
    types = writing.present(graph)
    implied = implied_kind(types, convention)
    if implied or "<->" not in types:  # or else the reader asks for the kind
        writing.require_kind_kept("a matrix", graph, implied)
    yield delimiter.join(["", *cells])
    for name, row in zip(cells, matrix, strict=True):
        yield delimiter.join([name, *map(str, row.tolist())])
