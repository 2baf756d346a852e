"""Cells, the rows that share the values of some codes, where each has an effect of its own.

The other folds tell too little of a cell with few rows, and what they miss in both x and y is a
bias. So cells are fixed effects: rows are compared only with others of their cell.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from fastsep.data.columns import MAX_CODES, Column, strata
from fastsep.data.common import Array, Name, spell

_MAX_COLUMNS, _BEAM = 20, 3


class Cells(dict[tuple[Name, ...], Array]):
    """For each of some sets of columns, the number of each row's cell."""

    def __str__(self) -> str:
        return " and ".join(" by ".join(map(spell, names)) for names in self)

    def within(self, values: Array, rows: Array | bool = True) -> Array:
        """What an effect for each cell leaves of the values, on those rows."""
        if not self:
            return values
        scaled = (rows / np.sqrt(np.bincount(cell))[cell] for cell in self.values())
        places = ((np.arange(len(cell)), cell) for cell in self.values())
        terms = sparse.hstack([*map(sparse.csr_array, zip(scaled, places, strict=True))])
        effects = sparse.linalg.lsqr(terms, values / (unit := values.std() or 1), 0, 1e-10, 1e-10)
        return np.asarray(values - terms @ effects[0] * unit)

    @property
    def inflation(self) -> float:
        """How much more the errors spread than the residuals do, in rows that share their cell."""
        sizes = map(np.bincount, self.values())
        return float(max(1 - sum(1 / each[each > 1].mean() for each in sizes), 0.25) ** -0.5)

    def widened(self, scores: Array) -> Array:
        return np.asarray(scores + (self.inflation - 1) * (scores - scores.mean()))


def coded(columns: Sequence[Column]) -> dict[Name, Column]:
    """The columns with most values that may be codes, or none if they make only a few cells."""
    codes = [Column(c.name, *pd.factorize(c.values)) for c in columns if c.size or c.may_be_codes]
    codes = sorted((c for c in codes if c.size > 1), key=lambda c: -c.size)[:_MAX_COLUMNS]
    return {c.name: c for c in codes} if math.prod(c.size for c in codes) > MAX_CODES else {}


def extended(cells: Cells, codes: dict[Name, Column], lefts: list[Array], units: Array) -> Cells:
    """With further cells, for as long as the rows of some are alike in what is left."""
    own = np.linalg.qr(np.transpose([cells.within(left) for left in lefts]))[0].T
    # A confounder shows best in the sum or the difference of two residuals.
    own = np.array([*own, *(a + sign * b for a, b in combinations(own, 2) for sign in (1, -1))])
    best, found = 0.0, None
    sets = [names for size in (1, 2) for names in combinations(codes, size)]
    while sets:  # each column and pair, and then the likeliest sets with one more column
        scores, chance = {}, np.sqrt(2 * np.log(100 * len(sets)))
        for names in sets:
            cell = pd.factorize(strata(map(codes.__getitem__, names), len(units))[0])[0]
            scores[names] = _likeness(cell, own, units)
            if scores[names] - chance > best and cell.max() >= MAX_CODES and names not in cells:
                best, found = scores[names] - chance, {names: cell}
        longest = sorted((s for s in sets if len(s) == len(sets[-1])), key=scores.__getitem__)
        more = ({*s, new} for s in longest[-_BEAM:] if scores[s] for new in codes if new not in s)
        sets = [*dict.fromkeys(tuple(v for v in codes if v in each) for each in more)]
    if found is None:
        return cells
    kept = {names: cell for names, cell in cells.items() if not {*names} < {*[*found][0]}}
    return extended(Cells(kept | found), codes, lefts, units)


def _likeness(cell: Array, lefts: Array, units: Array) -> float:
    """The greatest z score of the products of residuals that share a cell but no cluster."""
    piece = pd.factorize(cell * len(cell) + units)[0]
    owner, scores = (np.bincount(piece, cell) // np.bincount(piece)).astype(int), []
    for sums in (np.bincount(piece, left) for left in lefts):
        n, s1, s2, s4 = (np.bincount(owner, p) for p in (None, sums, sums**2, (sums**2) ** 2))
        scores.append(((s1**2 - s2) / n).sum() / np.sqrt(2 * ((s2**2 - s4) / n**2).sum() + 1e-99))
    return float(max(scores))
