"""The queries on columns: row i in, row i out.

A column is one of:

- a `NodeSets`, which holds positions in `g.nodes`. This is the fast form;
- a list, a numpy or Arrow array, or a pandas or polars series, with a name or a collection of names
  in each row. A table or a two-dimensional array gives the names of a row side by side;
- one name, or a `set` or `frozenset` of names, which all rows share;
- None, for an optional column that is empty in every row.

`table=` gives several columns at once, by their titles: a data frame, a DuckDB relation, or
anything else that has Arrow's C stream interface.

Sets in answers are positions in `g.nodes`, in ascending order. `threads=None` uses all cores. If
any row is bad, the error names the first such row and nothing is answered. With `keep_going=True`
the others are, and the result is a `PartialAnswers`.

In the place of a graph, a test, a search or a closure takes an `Ensemble`. Each member then answers
each row: flags have the shape (count, rows), and sets come member after member. With `graph=`, a
column of members' indices, row i asks only member `graph[i]`.
"""

from fastsep.queries.batches import batch_functions as _batch_functions

# Type checkers read batch.pyi, which `make stubs` writes from these functions.
_FUNCTIONS = _batch_functions()
__all__ = list(_FUNCTIONS)
globals().update(_FUNCTIONS)
