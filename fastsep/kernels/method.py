"""What a query's record points to: the kernels that answer it, and how the engine runs them."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from fastsep.kernels.lanes.rows import Sweep
from fastsep.kernels.local.rows import Search
from fastsep.kernels.questions import DIRECT, NO_CUT, TEST, TOTAL

# By the value of the option `effect`.
CUTS = {"total": TOTAL, "direct": DIRECT}


@dataclass(frozen=True)
class Method:
    """A search for one row, and maybe a sweep for a block of them. Both get `goal` and `cut`."""

    local: Search
    goal: int = TEST
    cut: int = NO_CUT
    _: KW_ONLY
    lanes: Sweep | None = None
    two_step: Sweep | None = None  # the search per row that replaces full sweeps
    # What a block of rows costs, in local visits for each node and edge that it sweeps.
    weight: float = 512.0
    descends: bool = False  # it sweeps the whole graph, not only ancestors
    has_shortcuts: bool = False  # it asks about plain separation
    finds_empty_sets: bool = False  # the indexes may show that a minimal set is empty
    flows: bool = False  # its scratch is a `FlowScratch`
    is_superlinear: bool = False  # a row may cross the graph once for each node
    keeps_order: bool = False  # its answers are sequences, not sets
    follows: tuple[str, ...] = ()  # it sees only edges of these types, and no selection
    has_labels: bool = False  # it gives each row a small number too
    by_component: Method | None = None  # what takes its place in a graph with `--` edges
