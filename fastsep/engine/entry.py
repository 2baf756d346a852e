"""All that the layers above call in the engine. They reach it through `fastsep.graph.seam`."""

from fastsep.engine.drivers.aid import false_claims, of_small_pair
from fastsep.engine.engine import Engine
from fastsep.engine.ensemble import EnsembleEngine
from fastsep.engine.member_loops import are_acyclic
from fastsep.engine.workspaces import sorted_edges

__all__ = [
    "Engine",
    "EnsembleEngine",
    "are_acyclic",
    "false_claims",
    "of_small_pair",
    "sorted_edges",
]
