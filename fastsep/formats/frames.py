"""Answers and listings as tables of names, for pandas and Arrow. Neither is a core dependency."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastsep.answers.formula import WITH_SETS
from fastsep.answers.rows import Errors, MethodSets, PartialAnswers, SetAnswers, join
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import ARROW, require
from fastsep.core.loading import load
from fastsep.core.names import Names
from fastsep.core.sets import Chunk, NodeSets
from fastsep.queries.asking import EnsembleLike, GraphLike, names_of
from fastsep.queries.independencies import Independence
from fastsep.queries.instruments import Instrument
from fastsep.queries.paths import Path

if TYPE_CHECKING:
    import pandas
    import pyarrow

AnswerColumns: TypeAlias = Mapping[str, NodeSets | NDArray[Any]]
_COLUMNAR = np.ndarray, NodeSets, SetAnswers, MethodSets, Chunk


def to_frame(g: GraphLike | EnsembleLike, answers: object) -> pandas.DataFrame:
    """The answers of a batch, or a whole listing, as a pandas data frame.

    A set is a tuple of names. Where a search found none, `found` is false and `set` is None, as
    it is for a method of identification that takes none. An empty listing gives a frame with no
    columns. An ensemble's rows come member after member.
    After `keep_going=True`, a bad row has its reason under `error`, and its answers are missing.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C")])
    >>> to_frame(g, fs.batch.find_separator(g, "A", ["B", "C"]))
       found   set
    0  False  None
    1   True  (B,)
    >>> to_frame(g, fs.implied_independencies(g))
          x     y given
    0  (A,)  (C,)  (B,)
    """
    pandas = require("pandas", "to_frame", "pandas")
    names = names_of(g)
    answers, errors, places = _with_errors(answers)
    columns = _columns(names, answers)
    cells = {title: _cells(names, column) for title, column in columns.items()}
    if (found := has_set(columns)) is not None:
        cells["set"][~found] = None
    if errors is not None:
        for title, column in cells.items():
            cells[title] = np.append(column.astype(object), np.full(1, None))[places]
            if column.dtype == bool:
                cells[title] = pandas.arrays.BooleanArray(cells[title].astype(bool), places < 0)
        cells["error"] = pandas.array(errors, "string")
    return pandas.DataFrame(cells)


def to_arrow(g: GraphLike | EnsembleLike, answers: object) -> pyarrow.Table:
    """The table of `to_frame` for Arrow, with each set as a list, and no Python work per row.

    Names are integers if all of the graph's are, and text otherwise.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C")])
    >>> to_arrow(g, fs.batch.find_separator(g, "A", ["B", "C"])).to_pydict()
    {'found': [False, True], 'set': [None, ['B']]}
    """
    require("pyarrow", "to_arrow", ARROW)
    names = names_of(g)
    answers, errors, _ = _with_errors(answers)
    return arrow_table(arrow_names(names), _columns(names, answers), errors)


def arrow_names(names: Names) -> pyarrow.Array:
    """All the names of a graph, as one Arrow array."""
    return load("fastsep.columns.arrow:all_names")(names)


def arrow_table(
    names: pyarrow.Array, columns: AnswerColumns, errors: Errors | None = None
) -> pyarrow.Table:
    """Columns of positions as a table of the `names` at them, and a row of nulls for each error."""
    import pyarrow

    from fastsep.columns import arrow

    def texts(column: NDArray[Any]) -> pyarrow.Array:
        is_there = np.not_equal(column, np.array(None))
        places = arrow.from_numpy(np.cumsum(is_there) - 1, is_there)
        return arrow.from_texts(column[is_there].tolist()).take(places)

    def array(title: str, column: NodeSets | NDArray[Any]) -> pyarrow.Array:
        if not isinstance(column, NodeSets):
            return texts(column) if column.dtype == object else arrow.from_numpy(column)
        return arrow.lists_of(names, column, has_set(columns) if title == "set" else None)

    arrays = {title: array(title, column) for title, column in columns.items()}
    if errors is not None:
        is_bad = errors.astype(np.bool_)
        if is_bad.any():
            good = arrow.from_numpy(np.cumsum(~is_bad) - 1, ~is_bad)
            arrays = {title: column.take(good) for title, column in arrays.items()}
        arrays["error"] = texts(errors)
    return pyarrow.Table.from_arrays(list(arrays.values()), list(arrays))


def has_set(columns: AnswerColumns) -> Bools | None:
    """Which rows have a set, since the empty set must not stand for none. None if all do."""
    if "method" in columns:
        return np.isin(np.asarray(columns["method"]), np.array(WITH_SETS, object))
    return np.asarray(columns["found"]) if "found" in columns else None


def _with_errors(answers: object) -> tuple[object, Errors | None, Int64s]:
    """The answers; and of a partial batch, each row's error and its place among them, or -1."""
    if not isinstance(answers, PartialAnswers):
        return answers, None, np.empty(0, np.int64)
    errors = np.tile(answers.errors, answers.members)
    is_bad = errors.astype(np.bool_)
    return answers.answers, errors, np.where(is_bad, -1, np.cumsum(~is_bad) - 1)


def titled(answers: object) -> AnswerColumns:
    """The columns of a batch's answers, or of one chunk of a listing."""
    if isinstance(answers, np.ndarray):
        return {"answer": answers.ravel()}
    if isinstance(answers, NodeSets):
        return {"set": answers}
    if not isinstance(answers, SetAnswers | MethodSets):
        return vars(answers)
    optimal = {} if answers.guaranteed is None else {"guaranteed": answers.guaranteed.ravel()}
    if isinstance(answers, SetAnswers):
        return {"found": answers.found.ravel(), "set": answers.sets, **optimal}
    return {"method": answers.method.ravel(), "set": answers.sets, **optimal}


def _columns(names: Names, answers: object) -> Mapping[str, Any]:
    if isinstance(answers, _COLUMNAR):
        return titled(answers)
    if not isinstance(answers, Iterable) or isinstance(answers, str | frozenset):
        kind = type(answers).__name__
        raise InvalidQuery(f"expected the answers of a batch, or a listing, not a {kind}")
    items = list(answers)
    if not items:
        return {}
    if isinstance(items[0], _COLUMNAR):
        chunks = list(map(titled, items))
        return {title: join([chunk[title] for chunk in chunks]) for title in chunks[0]}
    rows = [_fields(names, item) for item in items]
    return {title: NodeSets.from_rows(row[title] for row in rows) for title in rows[0]}


def _fields(names: Names, item: Any) -> Mapping[str, list[int]]:
    """The positions that make up one item of a listing by name. Only a path's are not sorted."""
    if isinstance(item, Path):
        return {"nodes": names.positions(item.nodes)}
    if not isinstance(item, frozenset | Independence | Instrument):
        raise InvalidQuery(f"a listing of {type(item).__name__} cannot be made a table")
    sets = {"set": item} if isinstance(item, frozenset) else item._asdict()
    return {title: sorted(names.positions(nodes)) for title, nodes in sets.items()}


def _cells(names: Names, column: NodeSets | Bools) -> Any:
    """Sets as tuples. Those of one size are made together, which avoids a slice for each."""
    if not isinstance(column, NodeSets):
        return column
    if len(column.indices) < len(names):
        members = np.fromiter(map(names.nodes.__getitem__, column.indices.tolist()), object)
    else:
        members = np.fromiter(names.nodes, object)[column.indices]
    cells, sizes, starts = np.empty(len(column), object), column.sizes, column.offsets
    order = np.argsort(sizes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1) if len(order) else ():
        size = int(sizes[rows[0]])
        alike = iter(members[starts[rows, None] + np.arange(size)].ravel().tolist())
        sets = zip(*[alike] * size, strict=True) if size else repeat(())
        cells[rows] = np.fromiter(sets, object, len(rows))
    return cells
