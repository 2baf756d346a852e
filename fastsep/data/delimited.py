"""Data in delimited text: the header, the rows that are observations, and their numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from fastsep.data.codes import NO_VALUE
from fastsep.data.common import InvalidData, Name, show
from fastsep.data.samples import find_columns
from fastsep.text.table import Row, TextTable, filled, strip

_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
# A comment, or a word and then a space or a colon.
_PROSE = re.compile(r"[#*]|[^\W\d].*[ :]")
_OTHER_MARK = {".": ",", ",": "."}
# Besides the mark that is not the decimal one, these may set thousands apart.
_GROUPING = "' \xa0\u202f"
_MINUS = "\u2212"


def _number_pattern(decimal: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{_OTHER_MARK[decimal]}{_GROUPING}]\d{{3}})+|\d+)"
    unsigned = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    return re.compile(rf"[-+{_MINUS}]?{unsigned}(?:[eE][-+]?\d+)?", re.ASCII)


_NUMBER = {mark: _number_pattern(mark) for mark in _OTHER_MARK}


def read_delimited(text: str, nodes: Sequence[Name] | None, decimal: str | None) -> Any:
    """A frame with a column for each node, or without nodes for each title."""
    if not text.strip():
        raise InvalidData("the data file is empty")
    if nodes is None:
        nodes = _all_titles(text)
    table = _table_with_header(text, nodes)
    header_at = table.titles_at or 0
    header = table.head[header_at] if table.head else []
    titles = _spelled_as_nodes(header, nodes)
    find_columns(titles, nodes)  # a missing column is a better message than any about the rows

    rows = _observations(table, header_at, header)
    if _has_row_names(table, list(rows.values()), titles):
        titles = ["", *titles]
    _refuse_ragged_rows(table, rows, titles)
    _refuse_summary_row(table, rows)
    places = find_columns(titles, nodes)
    columns = {node: [row[j] for row in rows.values()] for node, j in places.items()}
    decimal = decimal or _decimal_mark(columns, table.delimiter)
    return pd.DataFrame({node: _parsed(cells, decimal) for node, cells in columns.items()})


def _all_titles(text: str) -> list[str]:
    """The header is the first row that is about as full as most rows, which a caption is not."""
    rows = [
        row for row in TextTable(text).head if any(row) and not row[0].startswith(("#", "sep="))
    ]
    counts = [sum(map(bool, row)) for row in rows]
    usual = Counter(counts).most_common(1)[0][0] if rows else 0
    enough = max(usual - 1, min(usual, 2))  # an index column may have no title
    header = next((row for row, count in zip(rows, counts, strict=True) if count >= enough), [])
    titles = [title for title in header if title]
    if not titles or any(re.fullmatch(r"-?\d*[.,]\d+", title) for title in titles):
        raise InvalidData("the data file has no header; give each column a title in the first row")
    return titles


def _table_with_header(text: str, nodes: Sequence[Name]) -> TextTable:
    """The header names all the nodes. Failing that, a row that names some gives the best error."""
    wanted = {str(node).lower() for node in nodes}
    table = TextTable(text, lambda row: wanted <= set(map(str.lower, row)))
    if table.titles_at is None:
        table = TextTable(text, lambda row: not wanted.isdisjoint(map(str.lower, row)))
    return table


def _spelled_as_nodes(header: Row, nodes: Sequence[Name]) -> Row:
    """A title in other capitals serves a node that has no column of its exact name."""
    names = set(map(str, nodes))
    lacking = {name.lower(): name for name in names.difference(header)}
    return [title if title in names else lacking.get(title.lower(), title) for title in header]


def _observations(table: TextTable, header_at: int, header: Row) -> dict[int, Row]:
    """The rows by their number, without blank ones, repeats of the header, and notes at the end."""
    rows = {}
    for i, cells in enumerate(table.rows()):
        row = [strip(cell) for cell in cells]
        if i > header_at and any(row) and row != header:
            rows[i] = row
    while rows and len(header) > 1 and _is_note(rows[next(reversed(rows))]):
        rows.popitem()
    return rows


def _is_note(row: Row) -> bool:
    """Whether a row is a line of prose, such as a source below the table."""
    return not any(row[1:]) and _PROSE.match(row[0]) is not None


def _has_row_names(table: TextTable, rows: Sequence[Row], titles: Row) -> bool:
    """R puts a name in quotes before each row, and gives those no title."""
    is_wider = all(len(row) == len(titles) + 1 for row in rows) and any(row[-1] for row in rows)
    return is_wider and table.has_in_quotes(rows[0][0])


def _refuse_ragged_rows(table: TextTable, rows: Mapping[int, Row], titles: Row) -> None:
    width = filled(titles)
    for i, row in rows.items():
        if len(row) < width or any(row[len(titles) :]):
            raise table.error(
                i,
                f"{len(row)} cells, where the header has {len(titles)}; a missing value needs its "
                f"{table.delimiter!r}, and one that holds it, quotes",
            )


def _refuse_summary_row(table: TextTable, rows: Mapping[int, Row]) -> None:
    """A last row of totals would be taken for a huge observation."""
    if not rows:
        return
    last = max(rows)
    for j, cell in enumerate(rows[last]):
        if _SUMMARY.fullmatch(cell):
            is_category = sum(row[j : j + 1] == [cell] for row in rows.values()) > 1
            if not is_category:
                raise table.error(last, f"a row that says {show(cell)} is no observation")


def _decimal_mark(columns: Mapping[Name, list[str]], delimiter: str) -> str:
    """The mark of the first number that can be read in only one way."""
    ambiguous = None
    for cell in (cell for cells in columns.values() for cell in cells):
        if "." not in cell and "," not in cell:
            continue
        marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(marks) == 1:
            return marks[0]
        # 1.234 is taken to have decimals, unless semicolons suggest a language with decimal commas.
        if marks and ("," in cell or delimiter == ";"):
            ambiguous = cell
    if ambiguous:
        raise InvalidData(
            f"{show(ambiguous)} could have decimals or thousands; "
            "name the decimal mark (`decimal=`, or --decimal)"
        )
    return "."


def _parsed(cells: list[str], decimal: str) -> Any:
    """Floats, if every cell is a number. If not, text, with its numbers written as Python does."""
    other_mark = _OTHER_MARK[decimal]
    to_plain = str.maketrans(decimal + _MINUS, ".-", other_mark + _GROUPING)
    distinct = set(cells) - NO_VALUE
    plain = {
        cell: cell.translate(to_plain) for cell in distinct if _NUMBER[decimal].fullmatch(cell)
    }
    words = distinct.difference(plain)
    if not words:
        numbers = {cell: float(text) for cell, text in plain.items()}
        return np.array([numbers.get(cell, np.nan) for cell in cells], float)
    if with_other_mark := list(filter(_NUMBER[other_mark].fullmatch, words)):
        example = show(min(with_other_mark))
        raise InvalidData(f"{example} is no number where the decimal mark is {decimal!r}")
    texts = plain | {word: normalize("NFC", word) for word in words}
    return [texts.get(cell) for cell in cells]
