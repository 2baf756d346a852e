"""Fixed effects for cells: the rows that share the values of some codes.

The other folds tell too little of a cell with few rows, and what they miss in both x and y is a
bias. So a cell's own effect is fitted on all its rows, which are then compared only to each other.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special

from fastsep.data.columns import Column, strata
from fastsep.data.common import Array, spell

_MAX_COLUMNS, _MAX_SETS, _BEAM, _FEW_CELLS = 20, 32, 3, 35


class Cells(list[tuple[str, Any]]):
    """Sets of columns, each with its name and a sparse term for each of its cells."""

    def __str__(self) -> str:
        return " and ".join(dict(self))

    def fitted(self, values: Array, rows: Array | bool = True) -> Array:
        """The values' least squares fit by the terms, on those rows."""
        if not self:
            return np.zeros(len(values))
        terms = sparse.hstack([each * np.reshape(rows, (-1, 1)) for _, each in self], "csr")
        terms = terms / (sparse.linalg.norm(terms, axis=0) + 1e-99)  # for fewer iterations
        return np.asarray(terms @ sparse.linalg.lsqr(terms, values, 0, 1e-10, 1e-10)[0])

    @property
    def inflation(self) -> float:
        """How much more the errors spread than the residuals do, in rows that share their cell."""
        sizes = (np.bincount(terms.indices) for _, terms in self)
        return float(max(1 - sum(1 / each[each > 1].mean() for each in sizes), 0.25) ** -0.5)

    def widened(self, scores: Array) -> Array:
        return np.asarray(scores + (self.inflation - 1) * (scores - scores.mean()))

    def is_fixed(self, dose: Array) -> Array:
        """Whether each row has the same dose as all the others of its cell, if there are any."""
        spreads = (pd.Series(dose).groupby(terms.indices).transform("std") for _, terms in self)
        return np.asarray(np.any([np.zeros(len(dose)), *(each == 0 for each in spreads)], axis=0))

    def effect_spread(self, dose: Array, residuals: Array) -> float:
        """The standard deviation of the cells' own effects of a dose, by the method of moments."""
        own, variances = dose - self.fitted(dose), [0.0]
        for cell in (terms.indices for _, terms in self):
            squares, seen = np.bincount(cell, own**2), np.bincount(cell, own * residuals) ** 2
            moments = [squares @ squares, own @ own], [own @ own, len(cell) - len(squares)]
            past_chance = seen.sum() - np.linalg.norm(seen) / 2
            variances.append(optimize.nnls(moments, [past_chance, residuals @ residuals])[0][0])
        return float(np.sqrt(max(variances)))

    def evened(self, weights: Array, dose: Array, residuals: Array) -> tuple[Array, float]:
        """A slope's weights, by which a cell counts for its rows, not for how much its dose varies.
        That adds noise, so it is done in part. The bias that may remain is the second result."""
        spread, sets = self.effect_spread(dose, residuals), {n: t.indices for n, t in self}.values()
        # The cells' biases may add up, while their noise cancels, so the penalty is a light one.
        penalty = residuals.var() / (100 * spread**2 + 1e-99) + 1e-9 * dose.var()
        for cell in sorted(sets, key=np.max) * min(len(sets), 2):  # each set upsets the others
            lack = np.bincount(cell, 1 - weights * dose) / (np.bincount(cell, dose**2) + penalty)
            weights = weights + dose * lack[cell] - self.fitted(dose * lack[cell])
        weights /= np.mean(weights * dose)
        shares = ((np.bincount(c, weights * dose) / np.bincount(c))[c] for c in sets)
        return weights, spread * max(map(np.std, shares))


def find_cells(columns: Sequence[Column], lefts: Sequence[Array], units: Array) -> Cells:
    """The likeliest cells, one set after another, until the rows of none have like residuals."""
    cells = Cells()
    while len(cells) < _MAX_SETS:
        own = np.linalg.qr(np.transpose([left - cells.fitted(left) for left in lefts]))[0].T
        # A confounder shows best in the sum or the difference of two residuals.
        own = np.array([*own, *(a + s * b for a, b in combinations(own, 2) for s in (1, -1))])
        score, name, cell, shape = max(_search(columns, own, units), key=lambda each: each[0])
        if score <= 0:
            break
        cells += [(name, _terms(cell, f)) for f in shape]
    return cells


def _search(columns: Sequence[Column], lefts: Array, units: Array) -> Iterator[tuple[Any, ...]]:
    """Sets of codes, by how far their z score is past chance: each code, each pair, and then the
    likeliest with one more. Cells may differ in level or in a slope, and one code's in a curve."""
    codes = [Column(c.name, *pd.factorize(c.values)) for c in columns if c.size or c.may_be_codes]
    codes = sorted(codes, key=lambda c: -c.size)[:_MAX_COLUMNS]
    shapes = [np.ones((1, len(units))), *(s for c in columns if not c.size for s in _shapes(c))]
    every = range(len(codes))
    sets: Any = {(j,): range(len(shapes)) for j in every} | {s: [0] for s in combinations(every, 2)}
    while sets:
        found = []
        for some, tried in sets.items():
            cell = pd.factorize(strata((codes[j] for j in some), len(units))[0])[0]
            # Few cells cost little if they are needless, and the curves hide much of their effects.
            free = 1 - (count := cell.max() + 1) / len(cell)
            risk = free**3 / (2 + (count / _FEW_CELLS) ** 2) / len(sets)
            each = ((lefts * shapes[k][-1], risk / (100 * len(shapes) if k else 1)) for k in tried)
            z, k = max(zip(_likeness(cell, units, each), tried, strict=True))
            found += [(z, some, k)] if free and len(shapes[k]) <= 2 else []
            yield z, " by ".join(spell(codes[j].name) for j in some), cell, shapes[k]
        best = sorted(found)[-_BEAM:]
        sets = {tuple(sorted((*s, j))): [0, k] for _, s, k in best for j in every if j not in s}


def _shapes(amount: Column) -> list[Array]:
    """The terms of a line, and of a curve. The last term of each is the one that is tested."""
    ranks = pd.Series(amount.values).rank().to_numpy() / (len(amount.values) + 1)
    waves = np.cos(np.outer(np.pi * (0.5 + special.ndtri(ranks) / 6), range(2, 8)))
    terms = np.linalg.qr(np.c_[ranks**0, amount.values, waves])[0].T
    return [terms[:2], *(np.roll(terms, -k, axis=0) for k in (3, 4, 5))]


def _likeness(cell: Array, units: Array, each: Iterable[tuple[Array, float]]) -> Iterator[float]:
    """By how many standard errors two residuals from one cell, but from two clusters, are more
    alike than chance allows. The reference is the chi-squared with the same skewness."""
    piece = pd.factorize(cell * len(cell) + units)[0]
    pieces, cells = _terms(piece, 1).T, _terms(cell[np.unique(piece, True)[1]], 1).T
    for sums, risk in ((pieces @ lefts.T, risk) for lefts, risk in each):
        sizes, squares = cells.sum(axis=1)[:, None], cells @ sums**2
        variances = abs(squares**2 - cells @ (sums**2) ** 2) * 2 / sizes**2 + 1e-60
        z = (((cells @ sums) ** 2 - squares) / sizes).sum(axis=0) / variances.sum(axis=0) ** 0.5
        freedom = variances.sum(axis=0) ** 3 / (variances**1.5).sum(axis=0) ** 2
        yield max(z - (special.chdtri(freedom, risk) - freedom) / np.sqrt(2 * freedom))


def _terms(cell: Array, values: Array | int) -> Any:
    return sparse.csr_array((values * np.ones(len(cell)), cell, np.arange(len(cell) + 1)))
