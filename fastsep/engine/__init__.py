"""The local backend: check a request once, cut it into slices, and run kernels on threads."""

from fastsep.engine.control import Control
from fastsep.engine.engine import Engine, warm_up
from fastsep.engine.plan import Plan

__all__ = ["Control", "Engine", "Plan", "warm_up"]
