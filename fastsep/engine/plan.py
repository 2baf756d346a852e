"""The settings by which the engine chooses between kernels."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Plan:
    """How to answer. Tests use it to force each route.

    It never changes what is answered, with one exception: without `shortcuts` the nodes have
    another topological order, which shows in a sequence such as a sequential back door.

    A `path` is taken wherever it can answer, whatever it costs:

    - "auto": the cheapest. Only this one gives a single separation test to the pair kernel.
    - "short": a `ShortBatch`, with no budget.
    - "local", "lanes" and "two_step": a `Batch`, with that kind of search.
    - "members": on an ensemble, a loop over the members. Any other plan compiles their unions.
    """

    path: Literal["auto", "short", "local", "lanes", "two_step", "members"] = "auto"
    lanes: int | None = None  # 512 or 64; by default the widest that fits the memory budget
    max_sweeps: int = 128
    max_visits: int = 1 << 60  # of a row that is forced to take two steps
    shortcuts: bool = True  # whether the snapshot has indexes
    slice_rows: int | None = None


BARE = Plan(shortcuts=False)
