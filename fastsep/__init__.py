"""fastsep reads causal graphs: separation, implied independencies and adjustment sets.

>>> import fastsep as fs
>>> g = fs.Graph([("Age", "Smoking"), ("Age", "Cancer"), ("Smoking", "Cancer")])
>>> fs.find_adjustment_set(g, "Smoking", "Cancer")
frozenset({'Age'})
"""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING

from fastsep import batch
from fastsep.algorithms.conflicts import Conflict
from fastsep.answers.distance import Distance
from fastsep.answers.formula import Formula, Hedge
from fastsep.answers.rows import MethodSets, OptimalSet, PartialAnswers, SetAnswers
from fastsep.cluster.graph import distribute
from fastsep.core.errors import (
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
from fastsep.core.sets import Independencies, NodeSets
from fastsep.drawing.draw import draw
from fastsep.drawing.picture import Picture
from fastsep.effects.changes import EffectChange
from fastsep.effects.diff import Diff, diff
from fastsep.formats.files import parse, read, write
from fastsep.formats.frames import to_arrow, to_frame
from fastsep.formats.knowledge import read_knowledge
from fastsep.formats.lagged import read_lagged
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.knowledge import Knowledge
from fastsep.graph.lagged import LaggedGraph
from fastsep.learners.bootstrap import bootstrap
from fastsep.learners.compare import Comparison, compare
from fastsep.learners.consensus import consensus
from fastsep.learners.independence.base import IndependenceTest
from fastsep.learners.independence.fisher_z import FisherZ
from fastsep.learners.independence.g_squared import GSquared
from fastsep.learners.independence.own import OwnTest
from fastsep.learners.oracle import Oracle
from fastsep.learners.random_graphs import random_dags
from fastsep.learners.repair import Change, Repair, repair
from fastsep.learners.scores import Comparisons
from fastsep.learners.search.learners import fci, pc
from fastsep.learners.search.result import Contradiction, Learned
from fastsep.queries.adjustment import (
    adjustment_sets,
    find_adjustment_set,
    forbidden_nodes,
    is_adjustment_set,
    is_amenable,
    is_backdoor_set,
)
from fastsep.queries.class_members import (
    count_dags,
    member_dags,
    possible_ancestors,
    possible_descendants,
    possible_parent_sets,
    sample_dags,
)
from fastsep.queries.closures import ancestors, anterior, descendants, markov_blanket, moralize
from fastsep.queries.distances import distance
from fastsep.queries.explanations import Reason, why_no_adjustment, why_not_adjustment_set
from fastsep.queries.factors import Factor, chain_components, factorization
from fastsep.queries.frontdoor import find_frontdoor_set, is_frontdoor_set
from fastsep.queries.identification import (
    Identification,
    do_rule_applies,
    find_hedge,
    identification_method,
    identify,
)
from fastsep.queries.independencies import Independence, implied_independencies
from fastsep.queries.instruments import Instrument, instruments, is_instrument
from fastsep.queries.orienting import Oriented, orient
from fastsep.queries.paths import Path, open_paths
from fastsep.queries.separation import (
    connected,
    find_separator,
    is_minimal_separator,
    is_separated,
    minimal_separators,
)
from fastsep.queries.sequential import find_sequential_backdoor, is_sequential_backdoor
from fastsep.queries.transformations import (
    are_equivalent,
    intervene,
    intervention_diagram,
    latent_projection,
    to_cpdag,
    to_dag,
    to_mag,
    to_pag,
)
from fastsep.remote.connect import connect

__all__ = [
    "AccessDenied",
    "Cancelled",
    "Change",
    "Comparison",
    "Comparisons",
    "Conflict",
    "Contradiction",
    "Diff",
    "Distance",
    "EffectChange",
    "Ensemble",
    "Factor",
    "FastsepError",
    "FisherZ",
    "Formula",
    "GSquared",
    "Graph",
    "GraphNotFound",
    "Hedge",
    "Identification",
    "Independence",
    "IndependenceTest",
    "Independencies",
    "Instrument",
    "InvalidGraph",
    "InvalidQuery",
    "Knowledge",
    "LaggedGraph",
    "Learned",
    "LimitExceeded",
    "MethodSets",
    "NodeSets",
    "OptimalSet",
    "Oracle",
    "Oriented",
    "OwnTest",
    "PartialAnswers",
    "Path",
    "Picture",
    "Reason",
    "Repair",
    "ServerUnavailable",
    "SetAnswers",
    "UnsupportedQuery",
    "adjustment_sets",
    "ancestors",
    "anterior",
    "are_equivalent",
    "batch",
    "bootstrap",
    "chain_components",
    "compare",
    "connect",
    "connected",
    "consensus",
    "count_dags",
    "descendants",
    "diff",
    "distance",
    "distribute",
    "do_rule_applies",
    "draw",
    "factorization",
    "fci",
    "find_adjustment_set",
    "find_frontdoor_set",
    "find_hedge",
    "find_separator",
    "find_sequential_backdoor",
    "forbidden_nodes",
    "identification_method",
    "identify",
    "implied_independencies",
    "instruments",
    "intervene",
    "intervention_diagram",
    "is_adjustment_set",
    "is_amenable",
    "is_backdoor_set",
    "is_frontdoor_set",
    "is_instrument",
    "is_minimal_separator",
    "is_separated",
    "is_sequential_backdoor",
    "latent_projection",
    "markov_blanket",
    "member_dags",
    "minimal_separators",
    "moralize",
    "open_paths",
    "orient",
    "parse",
    "pc",
    "possible_ancestors",
    "possible_descendants",
    "possible_parent_sets",
    "random_dags",
    "read",
    "read_knowledge",
    "read_lagged",
    "repair",
    "sample_dags",
    "to_arrow",
    "to_cpdag",
    "to_dag",
    "to_frame",
    "to_mag",
    "to_pag",
    "why_no_adjustment",
    "why_not_adjustment_set",
    "write",
]

if _TYPE_CHECKING:
    from fastsep import aio as aio
else:  # to a type checker, this would make every misspelt name valid

    def __getattr__(name: str) -> object:
        """Load `aio` and `data` on first use: both are slow to import, and one needs an extra."""
        if name in ("aio", "data"):
            return _importlib.import_module(f"fastsep.{name}")
        raise AttributeError(f"module 'fastsep' has no attribute {name!r}")
