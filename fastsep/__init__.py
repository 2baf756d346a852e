"""fastsep reads causal graphs: separation, implied independencies and adjustment sets.

>>> import fastsep as fs
>>> g = fs.Graph([("Age", "Smoking"), ("Age", "Cancer"), ("Smoking", "Cancer")])
>>> fs.find_adjustment_set(g, "Smoking", "Cancer")
frozenset({'Age'})
"""

from fastsep import batch
from fastsep.errors import (
    AccessDenied,
    Cancelled,
    FastsepError,
    GraphNotFound,
    InvalidGraph,
    InvalidQuery,
    LimitExceeded,
    ServerUnavailable,
    UnsupportedQuery,
)
from fastsep.formats import parse, read, write
from fastsep.graph import Graph
from fastsep.queries.adjustment import (
    adjustment_sets,
    find_adjustment_set,
    is_adjustment_set,
    is_backdoor_set,
)
from fastsep.queries.closures import ancestors, descendants, moralize
from fastsep.queries.independencies import Independence, implied_independencies
from fastsep.queries.separation import (
    connected,
    find_separator,
    is_minimal_separator,
    is_separated,
    minimal_separators,
)
from fastsep.remote.connect import connect
from fastsep.sets import Independencies, NodeSets, SetAnswers

__all__ = [
    "AccessDenied",
    "Cancelled",
    "FastsepError",
    "Graph",
    "GraphNotFound",
    "Independence",
    "Independencies",
    "InvalidGraph",
    "InvalidQuery",
    "LimitExceeded",
    "NodeSets",
    "ServerUnavailable",
    "SetAnswers",
    "UnsupportedQuery",
    "adjustment_sets",
    "ancestors",
    "batch",
    "connect",
    "connected",
    "descendants",
    "find_adjustment_set",
    "find_separator",
    "implied_independencies",
    "is_adjustment_set",
    "is_backdoor_set",
    "is_minimal_separator",
    "is_separated",
    "minimal_separators",
    "moralize",
    "parse",
    "read",
    "write",
]
