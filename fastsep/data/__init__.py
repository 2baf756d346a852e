"""From a graph to numbers: test a model against data, and estimate effects.

The graph is asked only through fastsep's public queries, so it may be on a server. The data stay
in this process.
"""

from fastsep.core.extras import require

for _package in ("pandas", "scipy", "threadpoolctl", "tqdm"):
    require(_package, "fastsep.data", "'fastsep[data]'")

from fastsep.data.bounds import Bounds, Inequality, instrument_bounds, instrumental_inequality
from fastsep.data.check import check_model
from fastsep.data.checks.report import ModelCheck
from fastsep.data.common import InvalidData, NotEstimable, PoorOverlap
from fastsep.data.effect import estimate_effect
from fastsep.data.effects.result import Arm, Effect
from fastsep.data.files import read_data
from fastsep.data.models.discrete import DiscreteModel, Policy
from fastsep.data.models.linear import LinearModel
from fastsep.data.possible import PossibleEffect, PossibleEffects, possible_effects

__all__ = [
    "Arm",
    "Bounds",
    "DiscreteModel",
    "Effect",
    "Inequality",
    "InvalidData",
    "LinearModel",
    "ModelCheck",
    "NotEstimable",
    "Policy",
    "PoorOverlap",
    "PossibleEffect",
    "PossibleEffects",
    "check_model",
    "estimate_effect",
    "instrument_bounds",
    "instrumental_inequality",
    "possible_effects",
    "read_data",
]
