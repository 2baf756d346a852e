"""Data files, as spreadsheets, R and pandas save them."""

from __future__ import annotations

import csv
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from fastsep.data.columns import find_columns
from fastsep.data.common import Name, as_graph, observed, show
from fastsep.data.errors import InvalidData

if TYPE_CHECKING:
    from fastsep.queries.asking import GraphLike

# "None" is left out: it is a common category.
MISSING = frozenset(("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"))
_HEAD_ROWS, _HEAD_CHARACTERS = 100, 1 << 22
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
_OTHER_MARK = {".": ",", ",": "."}


class _Header(NamedTuple):
    delimiter: str
    row: int
    titles: list[str]


def read_data(
    source: str | os.PathLike[str] | BinaryIO,
    g: GraphLike | Sequence[Name],
    *,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> Any:
    """A data frame with a column for each observed node of `g`, or for each name in a list.

    The header is the row that names the most of them, which also settles the delimiter. `decimal`
    is `"."` or `","`, and is needed only if every number could be read both ways, as `1,234` can.

    >>> read_data(io.BytesIO(b"Trial 7;;\\nid;dose;cured\\n1;0,5;yes\\n2;;no"), ["dose", "cured"])
       dose cured
    0   0.5   yes
    1   NaN    no
    """
    if decimal not in (None, *_OTHER_MARK):
        raise InvalidData(f"decimal must be '.' or ',', not {show(decimal)}")
    nodes = list(g) if isinstance(g, list | tuple) else observed(as_graph(g))  # type: ignore[arg-type]
    text = _text(source, encoding)
    if not text.strip():
        raise InvalidData("the data file is empty")
    header = _header(text, nodes)
    find_columns(header.titles, nodes)
    titles, rows = _body(text, header)
    cells = {node: [row[j] for row in rows] for node, j in find_columns(titles, nodes).items()}
    decimal = decimal or _decimal_mark(cells, header.delimiter)
    return pd.DataFrame({node: _parsed(column, decimal) for node, column in cells.items()})


def _text(source: str | os.PathLike[str] | BinaryIO, encoding: str) -> str:
    advice = "save it as CSV in UTF-8, or name its encoding (`encoding=`, or --encoding)"
    is_path = isinstance(source, str | os.PathLike)
    data = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else source.read()
    try:
        if is_path and str(source).lower().endswith(".gz"):
            data = gzip.decompress(data)
        text = data.decode(encoding)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidData(f"the gzip data is damaged: {error}") from None
    except LookupError:
        raise InvalidData(f"unknown encoding {show(encoding)}") from None
    except UnicodeDecodeError:
        raise InvalidData(f"the data file is not {encoding} text; {advice}") from None
    if "\0" in text:
        raise InvalidData(f"the data file holds NUL bytes, so it is not {encoding} text; {advice}")
    return text.removeprefix("\ufeff")


def _reader(text: str, delimiter: str) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _header(text: str, nodes: Sequence[Name]) -> _Header:
    def candidates() -> Iterator[_Header]:
        for delimiter in ",;\t| ":
            with suppress(csv.Error):  # a wrong delimiter puts quotes out of place
                rows = islice(_reader(text[:_HEAD_CHARACTERS], delimiter), _HEAD_ROWS)
                for i, row in enumerate(rows):
                    yield _Header(delimiter, i, [cell.strip() for cell in row])

    wanted = {str(node).lower() for node in nodes}

    def fit(header: _Header) -> tuple[int, bool, int]:
        # A title above the table may name the nodes too, between spaces or among other words.
        named = len(wanted.intersection(title.lower() for title in header.titles))
        return named, header.delimiter != " ", 0 if named else len(header.titles)

    return max(candidates(), key=fit, default=_Header(",", 0, []))


def _body(text: str, header: _Header) -> tuple[list[str], list[list[str]]]:
    """The titles and the rows, all of one width."""
    reader, lines, rows = _reader(text, header.delimiter), [], []
    try:
        for raw in islice(reader, header.row + 1, None):
            row = list(map(str.strip, raw))
            if any(row) and row != header.titles:
                lines.append(reader.line_num)
                rows.append(row)
    except csv.Error as error:
        raise InvalidData(f"line {reader.line_num}: a quote is out of place ({error})") from None
    titles = header.titles
    while rows and len(titles) > 1 and _is_note(rows[-1]):
        rows.pop()
    # R quotes its row names, and leaves out their title.
    wider = all(len(row) == len(titles) + 1 for row in rows) and any(row[-1] for row in rows)
    if wider and len({row[0] for row in rows}) == len(rows) and _quotes_first_cell(text, lines[0]):
        titles = ["", *titles]
    width = max(i for i, title in enumerate(titles, 1) if title)
    for line, row in zip(lines, rows, strict=False):
        if len(row) < width or any(row[len(titles) :]):
            raise InvalidData(
                f"line {line} has {len(row)} cells, and the header {len(titles)}; a missing value "
                f"needs its {header.delimiter!r}, and a value that holds one needs quotes"
            )
    _refuse_summary(rows, lines)
    return titles[:width], rows


def _is_note(row: list[str]) -> bool:
    """Whether a row is a line of prose, such as a source below the table."""
    return not any(row[1:]) and bool(re.match(r"[#*]|[^\W\d].*[ :]", row[0]))


def _quotes_first_cell(text: str, line: int) -> bool:
    return next(islice(io.StringIO(text, newline=""), line - 1, None)).startswith('"')


def _refuse_summary(rows: list[list[str]], lines: list[int]) -> None:
    """A row of totals would pass for one huge observation."""
    for j, cell in enumerate(rows[-1] if rows else ()):
        if _SUMMARY.fullmatch(cell) and sum(row[j : j + 1] == [cell] for row in rows) == 1:
            line = lines[len(rows) - 1]
            raise InvalidData(f"line {line} says {show(cell)}, so it is no observation; delete it")


def _number(decimal: str) -> re.Pattern[str]:
    """A number, perhaps with its thousands set apart."""
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{_OTHER_MARK[decimal]}' \xa0\u202f]\d{{3}})+|\d+)"
    body = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    return re.compile(rf"[-+\u2212]?{body}(?:[eE][-+]?\d+)?", re.ASCII)


def _decimal_mark(cells: dict[Name, list[str]], delimiter: str) -> str:
    """The mark that some number leaves no doubt about."""
    point, comma, doubtful = _number("."), _number(","), None
    for cell in (cell for column in cells.values() for cell in column):
        if "." in cell or "," in cell:
            as_point, as_comma = bool(point.fullmatch(cell)), bool(comma.fullmatch(cell))
            if as_point != as_comma:
                return "." if as_point else ","
            if as_point and ("," in cell or delimiter == ";"):
                doubtful = cell
    if doubtful:
        raise InvalidData(
            f"{show(doubtful)} could have decimals or thousands; "
            "name the decimal mark (`decimal=`, or --decimal)"
        )
    return "."


def _parsed(cells: list[str], decimal: str) -> Any:
    """Floats, if every cell is a number. If not, the column is text with its numbers made plain."""
    number = _number(decimal)
    plain = str.maketrans(f"{decimal}\u2212", ".-", f"{_OTHER_MARK[decimal]}' \xa0\u202f")
    distinct = set(cells) - MISSING
    numbers = {cell: float(cell.translate(plain)) for cell in distinct if number.fullmatch(cell)}
    if len(numbers) == len(distinct):
        return np.array([numbers.get(cell, np.nan) for cell in cells], float)
    for cell in filter(_number(_OTHER_MARK[decimal]).fullmatch, sorted(distinct - set(numbers))):
        raise InvalidData(f"{show(cell)} is no number where the decimal mark is {decimal!r}")
    texts = {cell: cell.translate(plain) for cell in numbers}
    return [None if cell in MISSING else texts.get(cell, cell) for cell in cells]
