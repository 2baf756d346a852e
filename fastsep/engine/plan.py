"""The settings by which the engine chooses between kernels."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Plan:
    """How to answer, which never changes what is answered. Tests use it to force each path."""

    path: Literal["auto", "local", "lanes", "two_step"] = "auto"
    lanes: int | None = None  # 512 or 64; by default the widest that fits the memory budget
    max_sweeps: int = 128
    max_visits: int = 1 << 60  # of a row that is forced to take two steps
    shortcuts: bool = True
    slice_rows: int | None = None

    @property
    def may_climb(self) -> bool:
        """Whether a row may go straight to a local search."""
        return self.path in ("auto", "local")
