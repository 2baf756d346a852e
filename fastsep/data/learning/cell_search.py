"""Finding the cells that need fixed effects, from the residuals of models without them.

Cells have effects of their own if two residuals from one cell are positively correlated. The search
tests that for each discrete variable, for each pair of them, and greedily for larger sets.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from fastsep.data.common import TINY, Array, spell
from fastsep.data.learning.cells import Cells, Partition, indicators
from fastsep.data.variables import Variable, finest_first, strata

# These bound the time that the search takes.
_MAX_TERMS = 32
_BEAM_WIDTH = 3
# Needless fixed effects cost little precision while cells are few, so the test is lenient then.
# Past about this many cells, its level falls with the square of their number.
_FEW_CELLS = 35
# A slope or a curve in each cell takes many more parameters, so its test is this much stricter.
_STRICTER_FOR_SHAPES = 100
# A curve in a cell is a line plus this many cosines. The slowest three are each tested.
_COSINES, _TESTED_COSINES = 6, 3


class _Shape(NamedTuple):
    """The `terms` that each cell would get, and the one of them that is `tested`."""

    terms: Array
    tested: Array


class _Candidate(NamedTuple):
    """Cells of the variables at the positions `members`, with the shape at the position `shape`.

    `excess` is by how many standard errors their test statistic is past its critical value.
    """

    excess: float
    members: tuple[int, ...]
    shape: int
    partition: Partition


def find_cells(variables: Sequence[Variable], residuals: Sequence[Array], units: Array) -> Cells:
    """Add the most significant partition, again and again, until none is significant.

    Rows of one unit, such as a cluster, may be correlated anyway, so their pairs do not count.
    """
    discrete = finest_first(v for v in variables if v.is_discrete)
    constant = np.ones(len(units))
    shapes = [_Shape(constant[None], constant)]
    for variable in variables:
        if not variable.is_categorical:
            shapes += _line_and_curves(variable)

    cells = Cells()
    while sum(len(each.terms) for each in cells.partitions) < _MAX_TERMS:
        directions = _directions([cells.within(each) for each in residuals])
        best = max(_candidates(discrete, shapes, directions, units), key=lambda c: c.excess)
        if best.excess <= 0:
            break
        cells = Cells([*cells.partitions, best.partition])
    return cells


def _directions(residuals: Sequence[Array]) -> Array:
    """Orthonormal residuals, with their sums and differences, in which a confounder shows best."""
    basis = np.linalg.qr(np.transpose(residuals))[0].T
    mixed = [one + sign * other for one, other in combinations(basis, 2) for sign in (1, -1)]
    return np.array([*basis, *mixed])


def _line_and_curves(variable: Variable) -> list[_Shape]:
    rows = len(variable.values)
    scores = special.ndtri(pd.Series(variable.values).rank().to_numpy() / (rows + 1))
    position = 0.5 + scores / 6  # three standard deviations either way span 0 to 1
    cosines = np.cos(np.pi * np.outer(position, range(2, 2 + _COSINES)))
    terms = np.linalg.qr(np.column_stack([np.ones(rows), variable.values, cosines]))[0].T
    line = _Shape(terms[:2], terms[1])
    return [line, *(_Shape(terms, cosine) for cosine in terms[2 : 2 + _TESTED_COSINES])]


def _candidates(
    discrete: Sequence[Variable], shapes: Sequence[_Shape], residuals: Array, units: Array
) -> Iterator[_Candidate]:
    """A beam search. A single variable is tried with every shape, and a pair with a constant.
    The best sets are then extended by one variable, with a constant or with the line they had."""
    everyone = range(len(discrete))
    to_try: dict[tuple[int, ...], Sequence[int]] = {(j,): range(len(shapes)) for j in everyone}
    to_try.update(dict.fromkeys(combinations(everyone, 2), (0,)))
    while to_try:
        extendable = []
        for members, tried in to_try.items():
            variables = [discrete[j] for j in members]
            cell = pd.factorize(strata(variables, len(units))[0])[0]
            test = _IntraclassTest(cell, units)
            alpha = _significance_level(cell) / len(to_try)
            shape_alpha = alpha / (_STRICTER_FOR_SHAPES * len(shapes))
            excess, shape = max(
                (test.excess(residuals * shapes[k].tested, shape_alpha if k else alpha), k)
                for k in tried
            )
            name = " by ".join(spell(v.name) for v in variables)
            found = _Candidate(excess, members, shape, Partition(name, cell, shapes[shape].terms))
            yield found
            is_curve = len(found.partition.terms) > 2
            if alpha > 0 and not is_curve:
                extendable.append(found)
        beam = sorted(extendable, key=lambda c: (c.excess, c.members))[-_BEAM_WIDTH:]
        to_try = {
            tuple(sorted((*each.members, j))): sorted({0, each.shape})
            for each in beam
            for j in everyone
            if j not in each.members
        }


def _significance_level(cell: Array) -> float:
    """From 1/2 for a few large cells, down to 0 where each row is a cell of its own.

    Needless fixed effects raise the variance by 1 / free_share, so the level falls steeply with it.
    """
    count = cell.max() + 1
    free_share = 1 - count / len(cell)
    return float(free_share**3 / (2 + (count / _FEW_CELLS) ** 2))


class _IntraclassTest:
    """A score test that two residuals from one cell, but from two units, are uncorrelated.

    Let s be the sums of the residuals of each unit in a cell, and m their number. The statistic is
    Σ_cells Σ_{i≠j} s_i s_j / m, over its standard error. A few large cells make it skewed, so its
    reference is the standardized chi-squared distribution with the same skewness.
    """

    def __init__(self, cell: Array, units: Array) -> None:
        self._sum_by_unit = None
        if units.max() + 1 < len(units):
            unit_in_cell = pd.factorize(cell * len(cell) + units)[0]
            self._sum_by_unit = indicators(unit_in_cell).T
            cell = cell[np.unique(unit_in_cell, return_index=True)[1]]
        self._sum_by_cell = indicators(cell).T
        self._sizes = np.bincount(cell)[:, None]

    def excess(self, residuals: Array, alpha: float) -> float:
        """The largest statistic of any of the residuals, less its critical value at `alpha`."""
        sums = residuals.T if self._sum_by_unit is None else self._sum_by_unit @ residuals.T
        squares = sums**2
        cell_squares = self._sum_by_cell @ squares
        pair_products = (self._sum_by_cell @ sums) ** 2 - cell_squares
        pair_squares = abs(cell_squares**2 - self._sum_by_cell @ squares**2)
        variances = 2 * pair_squares / self._sizes**2 + TINY
        variance = variances.sum(axis=0)
        statistic = (pair_products / self._sizes).sum(axis=0) / np.sqrt(variance)
        freedom = variance**3 / (variances**1.5).sum(axis=0) ** 2
        critical_value = (special.chdtri(freedom, alpha) - freedom) / np.sqrt(2 * freedom)
        return float(max(statistic - critical_value))
