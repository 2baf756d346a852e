"""Graphs from matrices in memory. What the numbers mean is up to `fastsep.interop.adjacency`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import as_array
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Names, Nodes, listed, numbered, show
from fastsep.interop.adjacency import add_entries
from fastsep.interop.builder import GraphBuilder

# The rows, columns and values of the entries other than 0.
Entries = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


def of_matrix(matrix: Any, nodes: Nodes | None, convention: str | None) -> GraphBuilder:
    """The graph that a matrix draws, not yet checked."""
    return of_entries(*named_entries(matrix, nodes), convention)


def of_entries(names: Names, entries: Entries, convention: str | None) -> GraphBuilder:
    """The graph that the entries of a matrix draw, not yet checked."""
    builder = GraphBuilder(names=list(names.nodes), is_text=False)
    add_entries(builder, *entries, convention)
    return builder


def named_entries(matrix: Any, nodes: Nodes | None) -> tuple[Names, Entries]:
    """The nodes and the entries of an array, a sparse matrix or a data frame."""
    if hasattr(matrix, "loc") and hasattr(matrix, "columns"):
        matrix, titles = _of_frame(matrix)
        nodes = titles if nodes is None else nodes
    is_sparse = hasattr(matrix, "tocoo")
    if not is_sparse:
        matrix = _numbers(matrix)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InvalidGraph(f"an adjacency matrix is square, not of shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InvalidGraph(f"an adjacency matrix holds real numbers, not {matrix.dtype}")
    names = names_of(nodes, matrix.shape[0])
    rows, columns, values = entries = _sparse_entries(matrix) if is_sparse else _entries(matrix)
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        u, v = (show(names.nodes[end[missing.argmax()]]) for end in (rows, columns))
        raise InvalidGraph(f"NaN in row {u} and column {v} does not say if there is an edge")
    return names, entries


def _of_frame(frame: Any) -> tuple[Any, list[Any]]:
    """A data frame's values and names. Its rows go by name, or by place if they are numbered."""
    titles, labels = list(frame.columns), list(frame.index)
    if len(labels) == len(titles) and set(labels) == set(titles):
        return (frame if labels == titles else frame.loc[titles]).to_numpy(), titles
    if labels != list(range(len(labels))):
        raise InvalidGraph("the rows of an adjacency matrix must be named as its columns are")
    return frame.to_numpy(), titles


def _numbers(matrix: Any) -> NDArray[Any]:
    if isinstance(matrix, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(matrix), np.nan, matrix.data)
    try:
        array = as_array(matrix)
        return array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError):
        raise InvalidGraph("an adjacency matrix is a square table of numbers") from None


def names_of(nodes: Nodes | None, count: int) -> Names:
    """The names of `count` positions, which are the integers from 0 unless `nodes` lists them."""
    if isinstance(nodes, set | frozenset):
        raise InvalidGraph("a set of names does not say which row each belongs to; give a list")
    names = numbered(count) if nodes is None else Names(listed(nodes))
    if len(names) != count:
        raise InvalidGraph(f"there are {len(names):,} names for {count:,} nodes")
    return names


def _entries(matrix: NDArray[Any]) -> Entries:
    # numpy finds the set bytes of a flat mask many times as quickly as the entries of a table.
    flat = matrix.ravel()
    places = flat.astype(np.bool_, copy=False).nonzero()[0]
    rows, columns = np.divmod(places, len(matrix))
    return rows, columns, flat[places]


def _sparse_entries(matrix: Any) -> Entries:
    table = matrix.tocoo(copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    return table.row, table.col, table.data
