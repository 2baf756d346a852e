"""Data files, as spreadsheets, R, Stata, pandas and Spark save them."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from fastsep.data.codes import missing_codes, without_codes
from fastsep.data.common import GraphLike, InvalidData, Name, as_graph, observed, show
from fastsep.data.delimited import read_delimited
from fastsep.data.samples import find_columns
from fastsep.text.reading import (
    Source,
    decode,
    is_folder,
    is_parquet,
    parquet_parts,
    read_bytes,
    reported_as,
)

_STATA = re.compile(rb"<stata_dta>|[n-s][\x01\x02]\x01")
_EXCEL = re.compile(rb"PK\x03\x04.*xl/|\xd0\xcf\x11\xe0", re.DOTALL)
# A sheet's header is looked for in this many rows, as that of a text file is.
_HEAD_ROWS = 100


def read_data(
    source: Source,
    g: GraphLike | Sequence[Name] | None = None,
    *,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: Any = None,
) -> Any:
    """A data frame with a column for each observed node of `g`, or for each name in a list.

    Without either, it has every column that has a title. The source is delimited text, Parquet, a
    folder of Parquet parts, Excel or Stata. `decimal` is needed only if every number could be read
    both ways, as `1,234` can.

    >>> read_data(io.BytesIO(b"Trial 7;;\\nid;dose;cured\\n1;0,5;yes\\n2;;no"), ["dose", "cured"])
       dose cured
    0   0.5   yes
    1   NaN    no
    """
    if decimal not in (None, ".", ","):
        raise InvalidData(f"decimal must be '.' or ',', not {show(decimal)}")
    nodes = None
    if g is not None:
        nodes = list(g) if isinstance(g, list | tuple) else observed(as_graph(g))  # type: ignore[arg-type]
    with reported_as(InvalidData):
        frame = _read(source, nodes, encoding, decimal)
    codes = missing_codes(missing, frame)
    places = find_columns(list(frame), list(frame) if nodes is None else nodes)
    columns = {v: without_codes(frame.iloc[:, j], codes.get(str(v), [])) for v, j in places.items()}
    return pd.DataFrame(columns)


def _read(
    source: Source, nodes: Sequence[Name] | None, encoding: str | None, decimal: str | None
) -> Any:
    """A frame with at least those columns that the file has for the nodes."""
    if isinstance(source, str | os.PathLike) and is_folder(os.fspath(source)):
        parts = parquet_parts(source)
        with _reported_as_unreadable():
            return _parquet(parts)
    data = read_bytes(source)
    names = [str(node) for node in nodes or ()]
    with _reported_as_unreadable():
        if is_parquet(data):
            return _parquet([io.BytesIO(data)])
        if _STATA.match(data):
            return _stata(io.BytesIO(data), names)
        sheet = _sheet_as_csv(io.BytesIO(data), names, decimal) if _EXCEL.match(data) else None
    return read_delimited(decode(data, encoding) if sheet is None else sheet, nodes, decimal)


@contextmanager
def _reported_as_unreadable() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has errors of its own
        raise InvalidData(f"the data file cannot be read: {error}") from None


def _parquet(parts: Sequence[Path | io.BytesIO]) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = [pq.ParquetFile(part).read() for part in parts]
    for part, table in zip(parts, tables, strict=True):
        if set(table.column_names) != set(tables[0].column_names):  # not to be filled with NaN
            raise ValueError(f"{show(str(part))} has other columns than the first part")
    # A part may have a narrower type than another, or none for a column that is empty there.
    frame = pa.concat_tables(tables, promote_options="permissive").to_pandas()
    has_named_index = any(frame.index.names)
    return frame.reset_index(drop=not has_named_index)


def _stata(file: io.BytesIO, names: list[str]) -> Any:
    with pd.read_stata(file, iterator=True) as reader:
        # Only the columns that are needed are read, as the labels of another may be unreadable.
        has_names = names and set(names) <= set(reader.variable_labels())
        frame = reader.read(columns=names if has_names else None)
    # A measurement with labels for a few of its values must not be taken for categories.
    partly_labelled = [
        name
        for name in frame.select_dtypes("category")
        if not all(isinstance(value, str) for value in frame[name].dropna())
    ]
    return frame.astype(dict.fromkeys(partly_labelled, object))


def _sheet_as_csv(file: io.BytesIO, names: list[str], decimal: str | None) -> str:
    """The sheet that has the most of the names, or without names the largest."""
    sheets = pd.read_excel(file, None, header=None, dtype=object, na_filter=False)

    def suitability(sheet: Any) -> tuple[int, int]:
        return sheet[:_HEAD_ROWS].astype(str).isin(names).sum(axis=None), 0 if names else sheet.size

    def as_text(cell: object) -> str:
        return str(cell).replace(".", decimal or ".") if isinstance(cell, float) else str(cell)

    best = max(sheets.values(), key=suitability)
    return str(best.map(as_text).to_csv(header=False, index=False))
