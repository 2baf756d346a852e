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

from collections.abc import Iterator

from fastsep.core.arrays import Bools
from fastsep.core.sets import Independencies, NodeSets, SetAnswers
from fastsep.queries import (
    adjustment,
    closures,
    frontdoor,
    identification,
    independencies,
    separation,
    sequential,
)
from fastsep.queries.functions import BatchFunction, batch_of
from fastsep.queries.instruments import is_instrument as _is_instrument

ancestors: BatchFunction[NodeSets] = batch_of(closures.ancestors)
anterior: BatchFunction[NodeSets] = batch_of(closures.anterior)
connected: BatchFunction[NodeSets] = batch_of(separation.connected)
descendants: BatchFunction[NodeSets] = batch_of(closures.descendants)
do_rule_applies: BatchFunction[Bools] = batch_of(identification.do_rule_applies)
find_adjustment_set: BatchFunction[SetAnswers] = batch_of(adjustment.find_adjustment_set)
find_frontdoor_set: BatchFunction[SetAnswers] = batch_of(frontdoor.find_frontdoor_set)
find_separator: BatchFunction[SetAnswers] = batch_of(separation.find_separator)
find_sequential_backdoor: BatchFunction[SetAnswers] = batch_of(sequential.find_sequential_backdoor)
forbidden_nodes: BatchFunction[NodeSets] = batch_of(adjustment.forbidden_nodes)
implied_independencies: BatchFunction[Iterator[Independencies]] = batch_of(
    independencies.implied_independencies
)
is_adjustment_set: BatchFunction[Bools] = batch_of(adjustment.is_adjustment_set)
is_amenable: BatchFunction[Bools] = batch_of(adjustment.is_amenable)
is_backdoor_set: BatchFunction[Bools] = batch_of(adjustment.is_backdoor_set)
is_frontdoor_set: BatchFunction[Bools] = batch_of(frontdoor.is_frontdoor_set)
is_instrument: BatchFunction[Bools] = batch_of(_is_instrument)
is_minimal_separator: BatchFunction[Bools] = batch_of(separation.is_minimal_separator)
is_separated: BatchFunction[Bools] = batch_of(separation.is_separated)
is_sequential_backdoor: BatchFunction[Bools] = batch_of(sequential.is_sequential_backdoor)
markov_blanket: BatchFunction[NodeSets] = batch_of(closures.markov_blanket)
