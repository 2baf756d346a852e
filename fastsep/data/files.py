"""Data files, as spreadsheets, R, Stata and pandas save them."""

import io
import re
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from fastsep.data.columns import find_columns
from fastsep.data.common import GraphLike, InvalidData, Name, as_graph, observed, show
from fastsep.data.missing import missing_codes, without_codes
from fastsep.text.reading import Source, decode, read_bytes, reported_as
from fastsep.text.table import TextTable, filled, strip

# "None" is left out: it is a common category.
MISSING = frozenset(("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"))
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
_OTHER_MARK = {".": ",", ",": "."}


def read_data(
    source: Source,
    g: "GraphLike | Sequence[Name]",
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    missing: Any = None,
) -> Any:
    """A data frame with a column for each observed node of `g`, or for each name in a list.

    The file is delimited text, Parquet, Excel or Stata. `decimal` is `"."` or `","`, and is needed
    only if every number could be read both ways, as `1,234` can.

    >>> read_data(io.BytesIO(b"Trial 7;;\\nid;dose;cured\\n1;0,5;yes\\n2;;no"), ["dose", "cured"])
       dose cured
    0   0.5   yes
    1   NaN    no
    """
    if decimal not in (None, *_OTHER_MARK):
        raise InvalidData(f"decimal must be '.' or ',', not {show(decimal)}")
    nodes = list(g) if isinstance(g, list | tuple) else observed(as_graph(g))  # type: ignore[arg-type]
    with reported_as(InvalidData):
        data = read_bytes(source)
        try:
            found = _binary(data, nodes, decimal or ".")
        except Exception as error:  # each library has its own
            raise InvalidData(f"the data file cannot be read: {error}") from None
        if not isinstance(found, pd.DataFrame):
            found = _delimited(found or decode(data, encoding), nodes, decimal)
    codes, places = missing_codes(missing, found), find_columns([*found], nodes)
    columns = {v: without_codes(found.iloc[:, j], codes.get(str(v))) for v, j in places.items()}
    return pd.DataFrame(columns)


def _binary(data: bytes, nodes: Sequence[Name], decimal: str) -> Any:
    """A frame, the text of the sheet that names the most nodes, or None for other bytes."""
    file, names = io.BytesIO(data), [*map(str, nodes)]
    if data.startswith(b"PAR1"):
        return (frame := pd.read_parquet(file)).reset_index(drop=not any(frame.index.names))
    if re.match(rb"<stata_dta>|[n-s][\x01\x02]\x01", data):
        with pd.read_stata(file, iterator=True) as reader:  # another column's labels may not read
            frame = reader.read(columns=names if {*names} <= {*reader.variable_labels()} else None)
        # An amount with labels for a few of its values must not pass for categories.
        labelled = frame.select_dtypes("category")
        mixed = [v for v in labelled if not all(isinstance(c, str) for c in frame[v].dropna())]
        return frame.astype(dict.fromkeys(mixed, object))
    if re.match(rb"PK\x03\x04.*xl/|\xd0\xcf\x11\xe0", data, re.DOTALL):
        sheets = pd.read_excel(file, None, header=None, dtype=object, na_filter=False)
        best = max(sheets.values(), key=lambda s: s[:100].astype(str).isin(names).sum(axis=None))
        cells = best.map(lambda v: str(v).replace(".", decimal) if isinstance(v, float) else str(v))
        return cells.to_csv(header=False, index=False)
    return None


def _delimited(content: str, nodes: Sequence[Name], decimal: str | None) -> Any:
    if not content.strip():
        raise InvalidData("the data file is empty")
    # The header names all the nodes. Short of that, a row that names some gives the best message.
    names, wanted = {*map(str, nodes)}, {str(node).lower() for node in nodes}
    table = TextTable(content, lambda row: wanted <= {*map(str.lower, row)})
    if table.titles_at is None:
        table = TextTable(content, lambda row: not wanted.isdisjoint(map(str.lower, row)))
    saved = table.head[top := table.titles_at or 0] if table.head else []
    # A title in other capitals serves a node that has no column of its exact name.
    lacking = {name.lower(): name for name in names.difference(saved)}
    find_columns(titles := [t if t in names else lacking.get(t.lower(), t) for t in saved], nodes)
    stripped = enumerate([*map(strip, row)] for row in table.rows())
    body = {i: row for i, row in stripped if i > top and any(row) and row != saved}
    while body and len(titles) > 1 and _is_note(body[next(reversed(body))]):
        body.popitem()
    rows = [*body.values()]
    # R quotes its row names, and leaves out their title.
    wider = all(len(row) == len(titles) + 1 for row in rows) and any(row[-1] for row in rows)
    if wider and table.has_in_quotes(rows[0][0]):
        titles = ["", *titles]
    for i, row in body.items():
        if len(row) < filled(titles) or any(row[len(titles) :]):
            reason = f"{len(row)} cells, where the header has {len(titles)}; a missing value needs"
            raise table.error(i, f"{reason} its {table.delimiter!r}, and one that holds it, quotes")
    for j, cell in enumerate(rows[-1] if rows else ()):  # totals would pass for a huge observation
        if _SUMMARY.fullmatch(cell) and sum(row[j : j + 1] == [cell] for row in rows) == 1:
            raise table.error(max(body), f"a row that says {show(cell)} is no observation")
    cells = {node: [row[j] for row in rows] for node, j in find_columns(titles, nodes).items()}
    decimal = decimal or _decimal_mark(cells, table.delimiter)
    return pd.DataFrame({node: _parsed(column, decimal) for node, column in cells.items()})


def _is_note(row: list[str]) -> bool:
    """Whether a row is a line of prose, such as a source below the table."""
    return not any(row[1:]) and bool(re.match(r"[#*]|[^\W\d].*[ :]", row[0]))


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
    if odd := [*filter(_number(_OTHER_MARK[decimal]).fullmatch, distinct.difference(numbers))]:
        raise InvalidData(f"{show(min(odd))} is no number where the decimal mark is {decimal!r}")
    texts = {c: c.translate(plain) if c in numbers else normalize("NFC", c) for c in distinct}
    return [*map(texts.get, cells)]
