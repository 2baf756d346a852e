"""Answers and listings as tables of names, for pandas and Arrow. Neither is a core dependency."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fastsep.core.arrays import Bools
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import require
from fastsep.core.names import Name, Names
from fastsep.core.sets import NodeSets, SetAnswers, Table, join
from fastsep.queries.asking import GraphLike, structure_of
from fastsep.queries.independencies import Independence
from fastsep.queries.instruments import Instrument
from fastsep.queries.paths import Path

if TYPE_CHECKING:
    import pandas
    import pyarrow

Columns: TypeAlias = Mapping[str, NodeSets | Bools]
_COLUMNAR = np.ndarray, NodeSets, SetAnswers, Table


def to_frame(g: GraphLike, answers: object) -> pandas.DataFrame:
    """The answers of a batch, or a whole listing, as a pandas data frame.

    A set is a tuple of names. Where a search found none, `found` is false and `set` is None. An
    empty listing gives a frame with no columns.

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
    names = structure_of(g).names
    columns = _columns(names, answers)
    cells = {title: _cells(names.nodes, column) for title, column in columns.items()}
    if "found" in cells:
        cells["set"][~cells["found"]] = None
    return pandas.DataFrame(cells)


def to_arrow(g: GraphLike, answers: object) -> pyarrow.Table:
    """The table of `to_frame` for Arrow, with each set as a list, and no Python work per row.

    Names are integers if all of the graph's are, and text otherwise.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C")])
    >>> to_arrow(g, fs.batch.find_separator(g, "A", ["B", "C"])).to_pydict()
    {'found': [False, True], 'set': [None, ['B']]}
    """
    names = structure_of(g).names
    return arrow_table(arrow_names(names), _columns(names, answers))


def arrow_names(names: Names) -> pyarrow.Array:
    """All the names of a graph, as one Arrow array."""
    pyarrow = require("pyarrow", "to_arrow", "pyarrow")
    if isinstance(names.nodes, range):
        return pyarrow.array(np.arange(len(names)))
    if all(isinstance(name, int) and abs(name) < 2**63 for name in names.nodes):
        return pyarrow.array(names.nodes, pyarrow.int64())
    spelled = list(map(str, names.nodes))
    if len(set(spelled)) < len(spelled):
        raise InvalidQuery("an Arrow column cannot tell a node such as 7 from another named '7'")
    return pyarrow.array(spelled, pyarrow.large_string())


def arrow_table(names: pyarrow.Array, columns: Columns) -> pyarrow.Table:
    """Columns of positions as a table of the `names` at them."""
    import pyarrow

    def array(title: str, column: NodeSets | Bools) -> pyarrow.Array:
        if not isinstance(column, NodeSets):
            return pyarrow.array(column)
        found = columns.get("found") if title == "set" else None
        missing = None if found is None else pyarrow.array(~np.asarray(found))
        members = names.take(column.indices)
        return pyarrow.LargeListArray.from_arrays(column.offsets, members, mask=missing)

    return pyarrow.table({title: array(title, column) for title, column in columns.items()})


def titled(answers: object) -> Columns:
    """The columns of a batch's answers, or of one chunk of a listing."""
    if isinstance(answers, np.ndarray):
        return {"answer": answers}
    if isinstance(answers, NodeSets):
        return {"set": answers}
    if isinstance(answers, SetAnswers):
        optimal = {} if answers.guaranteed is None else {"guaranteed": answers.guaranteed}
        return {"found": answers.found, "set": answers.sets, **optimal}
    return vars(answers)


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


def _cells(nodes: Sequence[Name], column: NodeSets | Bools) -> Any:
    if not isinstance(column, NodeSets):
        return column
    flat = tuple(map(nodes.__getitem__, column.indices.tolist()))
    sets = (flat[start:stop] for start, stop in pairwise(column.offsets.tolist()))
    return np.fromiter(sets, object, len(column))
