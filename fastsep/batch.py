"""The queries on columns: row i in, row i out.

A column is one of:

- a `NodeSets`, which holds positions in `g.nodes`. This is the fast form;
- a list, a numpy or Arrow array, or a pandas series, with a name or a collection of names in each
  row. A data frame or a two-dimensional array gives the names of a row side by side;
- one name, or a `set` or `frozenset` of names, which all rows share;
- None, for an optional column that is empty in every row.

Sets in answers are positions in `g.nodes`, in ascending order. `threads=None` uses all cores. If
any row is bad, the error names the first such row and nothing is answered.
"""

from fastsep.queries import adjustment as _adjustment
from fastsep.queries import closures as _closures
from fastsep.queries import frontdoor as _frontdoor
from fastsep.queries import identification as _identification
from fastsep.queries import independencies as _independencies
from fastsep.queries import instruments as _instruments
from fastsep.queries import separation as _separation
from fastsep.queries import sequential as _sequential

ancestors = _closures.batch_ancestors
anterior = _closures.batch_anterior
connected = _separation.batch_connected
descendants = _closures.batch_descendants
do_rule_applies = _identification.batch_do_rule_applies
find_adjustment_set = _adjustment.batch_find_adjustment_set
find_frontdoor_set = _frontdoor.batch_find_frontdoor_set
find_separator = _separation.batch_find_separator
find_sequential_backdoor = _sequential.batch_find_sequential_backdoor
forbidden_nodes = _adjustment.batch_forbidden_nodes
implied_independencies = _independencies.batch_implied_independencies
is_adjustment_set = _adjustment.batch_is_adjustment_set
is_amenable = _adjustment.batch_is_amenable
is_backdoor_set = _adjustment.batch_is_backdoor_set
is_frontdoor_set = _frontdoor.batch_is_frontdoor_set
is_instrument = _instruments.batch_is_instrument
is_minimal_separator = _separation.batch_is_minimal_separator
is_separated = _separation.batch_is_separated
is_sequential_backdoor = _sequential.batch_is_sequential_backdoor
markov_blanket = _closures.batch_markov_blanket
