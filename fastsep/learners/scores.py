"""The numbers that a comparison gives: for one learned graph, or an array for an ensemble."""

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsep.algorithms.pairs import Tally
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.members import Members
from fastsep.graph import seam
from fastsep.graph.learned import Forms, Learned
from fastsep.graph.paired import Run, in_runs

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


@dataclass(frozen=True, eq=False)
class Comparisons(PrecisionAndRecall[NDArray[np.float64]]):
    """What `compare` finds for an ensemble: the numbers of a `Comparison`, as arrays."""

    equivalent: Bools
    between: NDArray[np.str_]

    @property
    def shd(self) -> Int64s:
        """The structural Hamming distance of each member."""
        return self._tally.differing_pairs

    def __len__(self) -> int:
        return len(self.equivalent)

    def __str__(self) -> str:
        equivalent = int(self.equivalent.sum())
        lines = [f"{equivalent:,} of {len(self):,} are equivalent to the truth. On average:"]
        for name in ("shd", *SHARES):
            values = getattr(self, name)
            defined = values[~np.isnan(values)]
            lines.append(f"{name:20}{defined.mean() if len(defined) else np.nan:8.3f}")
        return "\n".join(lines)


def compare_members(truths: Members, results: Members, as_drawn: bool) -> Comparisons:
    """Member i with member i. A side that has only one member shares it among all pairs."""
    count = max(len(truths), len(results))
    counts = np.zeros((len(Tally._fields), count), np.int64)
    equivalent, between = np.zeros(count, np.bool_), np.zeros(count, "U5")
    for pairs, verdict in in_runs(truths, results, lambda run: judge(run, as_drawn)):
        counts[:, pairs] = verdict.tally
        equivalent[pairs] = verdict.equivalent
        between[pairs] = verdict.forms.between
    return Comparisons(equivalent, between, _tally=Tally(*counts))


class Verdict(NamedTuple):
    """What the learned graphs of a run mean, the forms that are compared, and the outcome."""

    result: Learned
    forms: Forms
    tally: Tally
    equivalent: Bools


def judge(run: Run, as_drawn: bool) -> Verdict:
    """Compare the pairs of a run."""
    true = run.true
    result = true.interpret(run.learned)
    forms = true.drawings(result.drawn) if as_drawn else true.classes(result)
    counts = run.tally(forms)
    if true.valid is not None and result.valid is None:
        equivalent = np.zeros(run.pairs, np.bool_)
    elif true.valid is None or result.valid is None or forms.between != "drawn":
        equivalent = counts.differing_pairs == 0
    elif run.pairs > 1:  # whose kinds all have classes
        equivalent = run.tally(true.classes(result)).differing_pairs == 0
    else:
        equivalent = np.array([seam.engine.are_equivalent(true.valid, result.valid)])
    return Verdict(result, forms, counts, equivalent)
