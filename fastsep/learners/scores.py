"""The numbers that a comparison gives: for one learned graph, or an array for an ensemble."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from fastsep.algorithms.pairs import Tally, tally
from fastsep.core.arrays import Int64s
from fastsep.graph import seam
from fastsep.graph.learned import Forms, Learned, Truth

Share = TypeVar("Share")
SHARES = ("adjacency_precision", "adjacency_recall", "arrowhead_precision", "arrowhead_recall")


@dataclass(frozen=True, eq=False)
class PrecisionAndRecall(Generic[Share]):
    """Each is NaN where there is nothing to divide by, as for the precision of an empty graph."""

    _tally: Tally = field(repr=False, compare=False, kw_only=True)

    @property
    def adjacency_precision(self) -> Share:
        """The share of the learned graph's adjacent pairs that are adjacent in the truth."""
        return self._share(self._tally.shared_adjacencies, self._tally.learned_adjacencies)

    @property
    def adjacency_recall(self) -> Share:
        """The share of the truth's adjacent pairs that are adjacent in the learned graph."""
        return self._share(self._tally.shared_adjacencies, self._tally.true_adjacencies)

    @property
    def arrowhead_precision(self) -> Share:
        """The share of the learned arrowheads that the truth has, at the same end of that pair."""
        return self._share(self._tally.shared_arrowheads, self._tally.learned_arrowheads)

    @property
    def arrowhead_recall(self) -> Share:
        """The share of the true arrowheads that the learned graph has."""
        return self._share(self._tally.shared_arrowheads, self._tally.true_arrowheads)

    def _share(self, part: Int64s, whole: Int64s) -> Share:
        with np.errstate(invalid="ignore"):
            return part / whole  # type: ignore[return-value]


def judged(true: Truth, result: Learned, as_drawn: bool) -> tuple[Forms, Tally, bool]:
    """The forms in which two graphs are compared, their tally, and whether they are equivalent."""
    forms = true.drawings(result.drawn) if as_drawn else true.classes(result)
    counts = tally(forms.true, forms.learned, np.zeros(len(forms.true.names), np.int64), 1)
    if true.valid is not None and result.valid is None:
        return forms, counts, False
    if true.valid is not None and result.valid is not None and forms.between == "drawn":
        return forms, counts, seam.engine.are_equivalent(true.valid, result.valid)
    return forms, counts, not counts.differing_pairs[0]
