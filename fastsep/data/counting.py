"""The value of a formula from `identify` on categories, by counting."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fastsep.data.columns import Sample, strata
from fastsep.data.common import Array, Name, spell_all, spell_values
from fastsep.data.errors import NotEstimable
from fastsep.data.formulas import terms
from fastsep.data.statements import MIN_FREE_ROWS
from fastsep.data.tables import MAX_ENTRIES, Table, contract, require_fits
from fastsep.formula import Formula, Probability, Ratio, Sum, Term

DRAWS = 2000
_DRAW = object()  # the axis along which perturbed samples lie
_CHUNK_ENTRIES = 1 << 20
Filler = Callable[[Term, tuple[Name, ...], Array], Array]


class Counting:
    """A formula on the sample's own frequencies.

    The outcome comes last in the causal order, so its mean under intervention is linear in its
    mean within each cell of the other columns. It is carried as an axis of two: that mean, and
    its complement to 1. So it may be an event or any number.
    """

    def __init__(self, formula: Formula, sample: Sample, outcome: Array) -> None:
        (self._y,), self._sample, self._root = formula.y, sample, formula.expression
        others = [column for v, column in sample.columns.items() if v != self._y]
        _, first, cell, self._counts = np.unique(
            strata(others, sample.rows)[0],
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        self._codes = {column.name: column.values[first] for column in others}
        self._sizes = {column.name: column.size for column in others} | {self._y: 2}
        self._is_event = outcome.dtype == bool
        self._scale = float(np.ptp(outcome.astype(float))) or 1.0
        values = (outcome - float(outcome.min())) / self._scale
        self._means = np.bincount(cell, values) / self._counts
        self._squares = np.bincount(cell, (values - self._means[cell]) ** 2)
        self._largest = len(first)

    def contrast(
        self, treated: Mapping[Name, int], control: Mapping[Name, int], level: float, seed: int
    ) -> tuple[float, tuple[float, float]]:
        """The difference in the outcome's mean between two interventions, and its interval."""
        if self._sample.rows - len(self._counts) < MIN_FREE_ROWS:
            raise NotEstimable(
                f"too few rows: {self._sample.rows:,}, in {len(self._counts):,} strata of "
                f"{spell_all(self._codes)}"
            )

        def means(counts: Array, outcomes: Array, fill: Filler = _halves) -> Array:
            table = self._evaluate(counts, outcomes, fill)
            return np.array([table.at({**x, self._y: 1}).values for x in (treated, control)])

        self._require_positivity(lambda fill: means(self._counts[None], self._means[None], fill))
        estimate = np.subtract(*means(self._counts[None], self._means[None])).item()
        rng, step = np.random.default_rng(seed), max(1, _CHUNK_ENTRIES // self._largest)
        sizes = np.diff([*range(0, DRAWS, step), DRAWS]).tolist()
        draws = np.concatenate([np.subtract(*means(*self._perturbed(rng, n))) for n in sizes])
        margin = float(np.quantile(np.abs(draws - estimate), level))
        low, high = estimate - margin, estimate + margin
        if self._is_event:
            low, high = max(low, -1), min(high, 1)
        return estimate * self._scale, (low * self._scale, high * self._scale)

    def _perturbed(self, rng: np.random.Generator, draws: int) -> tuple[Array, Array]:
        """Samples like this one. Unlike rows drawn again, these weights never empty a stratum.

        A small cell's own spread is often zero by chance, so each borrows one row's worth from
        the pool. For an event, each arm also gets about one more case (Agresti and Caffo 2000).
        """
        counts, shape = self._counts, (draws, len(self._counts))
        pooled = self._squares.sum() / (counts.sum() - len(counts))
        squares = self._squares + pooled + self._is_event * 2 / len(counts)
        noise = rng.standard_normal(shape) if self._is_event else rng.standard_t(counts + 2, shape)
        return rng.standard_gamma(counts, shape), self._means + noise * np.sqrt(squares) / counts

    def _require_positivity(self, evaluate: Callable[[Filler], Array]) -> None:
        """Refuse an answer that depends on what is put in the place of some 0 / 0.

        An empty stratum that gets no weight does no harm, and a search finds one that does.
        """
        holes: list[tuple[Term, tuple[Name, ...], Array]] = []

        def with_first_changed(changed: int) -> Array:
            holes.clear()

            def fill(term: Term, axes: tuple[Name, ...], empty: Array) -> Array:
                before = sum(len(places) for *_, places in holes)
                holes.append((term, axes, np.flatnonzero(empty)))
                number = before + empty.cumsum().reshape(empty.shape)
                return np.asarray(np.where(number <= changed, 1 + number**0.5 % 1, 0.5))

            return evaluate(fill)

        plain = with_first_changed(0)
        count = sum(len(places) for *_, places in holes)

        def matters(changed: int) -> bool:
            return not np.allclose(with_first_changed(changed), plain, rtol=0, atol=1e-12)

        if not count or not matters(count):
            return
        hole = bisect.bisect_left(range(1, count + 1), True, key=matters)
        for term, axes, places in holes:
            if hole < len(places):
                codes = np.unravel_index(places[hole], [self._sizes[v] for v in axes])
                stratum = {v: self._sample[v].level(c) for v, c in zip(axes, codes, strict=True)}
                lacks = "no row has" if isinstance(term, Probability) else "no rows support"
                raise NotEstimable(
                    f"positivity fails: {lacks} {spell_values(stratum)}, an empty stratum that "
                    "the formula needs; merge rare categories, or collect more data"
                )
            hole -= len(places)

    def _evaluate(self, counts: Array, outcomes: Array, fill: Filler) -> Table:
        """The whole formula, for each of some samples. Products stay lists until a sum."""
        factors: dict[int, list[Table]] = {}

        def table(term: Term, over: Sequence[Name] = ()) -> Table:
            axes = [v for v in self._sizes if v in term.free and v not in over]
            self._note_size(axes)
            return contract(factors[id(term)], [_DRAW, *axes])

        def quotient(term: Term, above: Table, below: Table) -> Table:
            axes = tuple(dict.fromkeys(above.axes + below.axes))
            top, bottom, empty = above.along(axes), below.along(axes), below.values == 0
            names = tuple(v for v in self._sizes if v in below.axes)
            filled = Table(below.axes, fill(term, names, empty)).along(axes)
            value = np.where(bottom == 0, filled, top / np.where(bottom == 0, 1, bottom))
            return Table(axes, value)

        for term in terms(self._root):
            if isinstance(term, Probability):
                joint = self._margin(term.nodes + term.given, counts, outcomes)
                own = [quotient(term, joint, self._margin(term.given, counts, outcomes))]
            elif isinstance(term, Ratio):
                own = [quotient(term, table(term.numerator), table(term.denominator))]
            elif isinstance(term, Sum):
                own = [table(term.body, term.over)]
            else:
                own = [each for factor in term.factors for each in factors[id(factor)]]
            factors[id(term)] = own
        return table(self._root)

    def _margin(self, nodes: Sequence[Name], counts: Array, outcomes: Array) -> Table:
        axes = [v for v in self._codes if v in nodes]
        size, draws = self._note_size(axes), len(counts)
        places = np.zeros(len(self._counts), np.intp)
        for v in axes:
            places = places * self._sizes[v] + self._codes[v]
        places = (places + size * np.arange(draws)[:, None]).ravel()

        def summed(weights: Array) -> Array:
            shape = [draws, *(self._sizes[v] for v in axes)]
            return np.bincount(places, weights.ravel(), size * draws).reshape(shape)

        if self._y not in nodes:
            return Table((_DRAW, *axes), summed(counts))
        both = summed(counts * (1 - outcomes)), summed(counts * outcomes)
        return Table((_DRAW, *axes, self._y), np.stack(both, axis=-1))

    def _note_size(self, axes: Sequence[Name]) -> int:
        size = math.prod(self._sizes[v] for v in axes)
        require_fits(size)
        self._largest = min(max(self._largest, size), MAX_ENTRIES)
        return size


def _halves(term: Term, axes: tuple[Name, ...], empty: Array) -> Array:
    return np.full(empty.shape, 0.5)
