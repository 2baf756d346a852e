"""The value of a formula from `identify` on categorical variables, by counting."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fastsep.data.common import MIN_FREE_ROWS, Array, Name, NotEstimable, spell_list
from fastsep.data.effects.contrast import Contrast
from fastsep.data.effects.formulas import evaluated
from fastsep.data.effects.scores import ArmScores, Scores
from fastsep.data.potentials import Potential, contract, require_fits
from fastsep.data.samples import Sample
from fastsep.data.variables import Variable, strata
from fastsep.formula import Formula


def plug_in(formula: Formula, sample: Sample, contrast: Contrast, y: Array) -> ArmScores:
    """The formula's value in the sample's own frequencies, with errors by the delta method.

    A stratum is a combination of the levels of all the variables but Y. Y comes last in the causal
    order, so the formula is linear in Y's mean in each stratum. Y is therefore scaled to lie
    between 0 and 1, and counted as if it were binary: a row adds Y to its stratum's count N1, and
    1 - Y to its count N0. If F is the formula's value for an arm, and n the number of rows, the
    score of a row is

        F + n * (Y * ∂F/∂N1 + (1 - Y) * ∂F/∂N0),

    with the derivatives for the row's own stratum (van der Vaart 1998, chapter 20).
    """
    (outcome,) = formula.y
    others = [sample[name] for name in sample.names if name != outcome]
    stratum = np.unique(strata(others, sample.rows)[0], return_inverse=True)[1]
    sizes = np.bincount(stratum)
    lowest = float(y.min())
    span = float(y.max()) - lowest
    scaled = (y - lowest) / span
    shares = np.array([1 - scaled, scaled])

    # A conditional probability in an empty stratum is 0 / 0. If two arbitrary values for it give
    # the same answer, the formula does not need that stratum.
    counts, check = (_Counts(others, outcome, shares, seed) for seed in (0, 1))
    result, checked = evaluated(formula, counts), evaluated(formula, check)
    entries = [{**arm.levels, outcome: 1} for arm in contrast.arms]
    needs_empty = any(abs(result.at(entry) - checked.at(entry)) > 1e-12 for entry in entries)
    if needs_empty or sample.rows - len(sizes) < MIN_FREE_ROWS:
        raise NotEstimable(
            f"too few rows: the formula needs strata of {spell_list(v.name for v in others)} that "
            "are empty, or nearly; merge rare categories, or collect more data"
        )

    residuals = y - (np.bincount(stratum, y) / sizes)[stratum]
    pooled_variance = residuals @ residuals / (sample.rows - len(sizes))

    def arm_scores(entry: Mapping[Name, int]) -> Scores:
        gradient = sample.rows * counts.gradient(result, entry)
        values = lowest + span * (result.at(entry) + (gradient * shares).sum(axis=0))
        weights = gradient[1] - gradient[0]
        # A stratum's mean uses up one row's worth of its variance, and all of it in a stratum of
        # one row. The pooled variance makes up for that.
        stratum_weights = np.bincount(stratum, weights) / sizes / sample.rows
        extra_errors = np.sqrt(pooled_variance) * stratum_weights
        predictions = values - weights * residuals
        return Scores(values, weights, residuals, extra_errors, predictions)

    return ArmScores(*map(arm_scores, entries))


@dataclass
class _Step:
    """A table that the formula computes, and the `gradient` of the final result by its entries.

    `propagate` takes that gradient, and adds what follows to those of the step's own inputs.
    """

    table: Potential
    propagate: Callable[[Potential], None]
    gradient: Array | float = 0.0

    def at(self, entry: Mapping[Name, int]) -> float:
        return float(self.table.at(entry).values.item())

    def receive(self, factors: Sequence[Potential]) -> None:
        """Add the product of the factors, summed over the axes that this table lacks."""
        self.gradient = self.gradient + contract(factors, self.table.axes).values


class _Counts:
    """The algebra of tables of counts. It records its steps, for reverse-mode differentiation.

    `shares[k, i]` is what row i adds to the count of the outcome's level k.
    """

    def __init__(self, others: Sequence[Variable], outcome: Name, shares: Array, seed: int) -> None:
        self._others = others
        self._outcome = outcome
        self._shares = shares
        self._rng = np.random.default_rng(seed)
        self._steps: list[_Step] = []
        self._by_shares = np.zeros_like(shares)

    def gradient(self, result: _Step, entry: Mapping[Name, int]) -> Array:
        """The derivatives of one entry of the result by the `shares`."""
        self._by_shares = np.zeros_like(self._shares)
        for step in self._steps:
            step.gradient = np.zeros(step.table.values.shape)
        is_entry = np.zeros(result.table.values.shape)
        is_entry[tuple(entry[axis] for axis in result.table.axes)] = 1
        result.gradient = is_entry
        for step in reversed(self._steps):
            step.propagate(Potential(step.table.axes, np.asarray(step.gradient)))
        return self._by_shares

    def margin(self, nodes: Sequence[Name]) -> _Step:
        variables = [v for v in self._others if v.name in nodes]
        shape = [len(v.levels) for v in variables]
        require_fits(2 * math.prod(shape))
        place = np.zeros(self._shares.shape[1], np.intp)
        if variables:
            place = np.ravel_multi_index([v.values for v in variables], shape)
        counts = np.array([np.bincount(place, each, math.prod(shape)) for each in self._shares])
        axes = tuple(v.name for v in variables)
        table = Potential((self._outcome, *axes), counts.reshape(2, *shape))
        if self._outcome not in nodes:
            table = Potential(axes, np.asarray(table.values.sum(axis=0)))

        def propagate(gradient: Potential) -> None:
            self._by_shares += gradient.values.reshape(-1, math.prod(shape))[:, place]

        return self._record(table, propagate)

    def quotient(self, numerator: _Step, denominator: _Step) -> _Step:
        axes = tuple(dict.fromkeys(numerator.table.axes + denominator.table.axes))
        top, bottom = np.broadcast_arrays(
            numerator.table.along(axes), denominator.table.along(axes)
        )
        is_defined = bottom != 0
        reciprocal = np.divide(1, bottom, out=np.zeros(bottom.shape), where=is_defined)
        values = np.where(is_defined, top * reciprocal, self._rng.random(top.shape))

        def propagate(gradient: Potential) -> None:
            numerator.receive([gradient, Potential(axes, reciprocal)])
            denominator.receive([gradient, Potential(axes, -values * reciprocal)])

        return self._record(Potential(axes, values), propagate)

    def summed(self, factors: Sequence[_Step], kept: Sequence[Name], over: Sequence[Name]) -> _Step:
        tables = [factor.table for factor in factors]

        def propagate(gradient: Potential) -> None:
            for i, factor in enumerate(factors):
                factor.receive([gradient, *tables[:i], *tables[i + 1 :]])

        return self._record(contract(tables, kept), propagate)

    def _record(self, table: Potential, propagate: Callable[[Potential], None]) -> _Step:
        self._steps.append(_Step(table, propagate))
        return self._steps[-1]
