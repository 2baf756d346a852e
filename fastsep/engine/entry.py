"""All that the layers above call in the engine. They reach it through `fastsep.graph.seam`."""

from fastsep.engine.classes.comparison import are_equivalent
from fastsep.engine.classes.knowledge import repair_into
from fastsep.engine.classes.pdags import are_whole_classes
from fastsep.engine.classes.transformations import (
    check_class,
    completed,
    cpdag_of,
    member_of,
    observed_mag,
    pag_of,
)
from fastsep.engine.classes.validity import are_pags, are_pdags
from fastsep.engine.drivers.aid import false_claims, of_small_pair
from fastsep.engine.engine import Engine
from fastsep.engine.ensemble import EnsembleEngine
from fastsep.engine.learning import (
    SubsetTasks,
    SubsetTests,
    Tally,
    after_fci_rules,
    after_meeks_rules,
    g_statistics,
    partial_correlations,
)
from fastsep.engine.member_loops import are_acyclic
from fastsep.engine.threads import cores, run_all
from fastsep.engine.workspaces import sorted_edges

__all__ = [
    "Engine",
    "EnsembleEngine",
    "SubsetTasks",
    "SubsetTests",
    "Tally",
    "after_fci_rules",
    "after_meeks_rules",
    "are_acyclic",
    "are_equivalent",
    "are_pags",
    "are_pdags",
    "are_whole_classes",
    "check_class",
    "completed",
    "cores",
    "cpdag_of",
    "false_claims",
    "g_statistics",
    "member_of",
    "observed_mag",
    "of_small_pair",
    "pag_of",
    "partial_correlations",
    "repair_into",
    "run_all",
    "sorted_edges",
]
