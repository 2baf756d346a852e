"""The columns that stand for covariates in a regression."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import fastsep as fs
from fastsep.data.columns import MAX_CODES, Column
from fastsep.data.common import Array

MAX_TERMS, _MAX_ROWS = 3000, 60_000
_MAX_PRODUCTS, _MAX_BUMPS, _MAX_JUMPS, _FEW_LINES = 80, 170, 16, 16
LINE, CURVE, EXTRA = range(3)


def lines(columns: Sequence[Column], table: Array) -> Array:
    """A constant, standardized amounts and indicators, where column j has the values `table[j]`."""
    if sum(column.size or 1 for column in columns) > MAX_TERMS:
        raise fs.LimitExceeded(f"the covariates are past the limit of {MAX_TERMS:,} categories")
    terms = [np.ones(table.shape[1])]
    for c, values in zip(columns, table, strict=True):
        if c.size:
            terms += [values == code for code in range(c.size <= 2, c.size)]
        else:
            terms.append((values - c.moments[0]) / c.moments[1])
    return np.array(terms)


def solve(gram: Array, sides: Array, penalties: Array | float = 0) -> Array:
    """Ridge regression. The least penalty passes over redundant terms."""
    return np.linalg.solve(gram + np.eye(len(gram)) * (penalties + 1e-11 * gram[0, 0]), sides)


def flexible(columns: Sequence[Column], table: Array, target: Array) -> Callable[..., list[Array]]:
    """A function from a table to its LINE, CURVE and EXTRA terms.

    The curves are Gaussian bumps. The extras are the likeliest squares, jumps and products.
    """
    table, target = (each[..., :: len(target) // _MAX_ROWS + 1] for each in (table, target))
    short = [j for j, c in enumerate(columns) if c.size <= MAX_CODES]
    amounts = [j for j, c in enumerate(columns) if not c.size]
    logs = {j: log for j in amounts if (log := logarithm(table[j], kurtosis=9))}

    def straight(t: Array) -> Array:
        plain = lines([columns[j] for j in short], t[short])
        return np.vstack([plain, *(log(t[j]) for j, log in logs.items())])

    def curved(t: Array, plain: Array) -> Array:
        # With the best straight fit among them, an S-shaped chance needs few terms.
        return np.array([*(logs.get(j, np.asarray)(t[j]) for j in amounts), slopes @ plain])

    def curves(t: Array, plain: Array) -> Array:
        u = (curved(t, plain) - low[:, None]) / (high - low + 1e-99)[:, None]
        each = np.exp(-(((count - 1) * u - np.arange(count)[:, None, None]) ** 2))
        around = np.exp(-40 / len(u) * ((u[:-1, None] - anchors[:, :, None]) ** 2).sum(axis=0))
        return np.vstack([*each, around])

    def factors(t: Array, plain: Array) -> tuple[Array, Array]:
        squares = lines([columns[j] for j in amounts], t[amounts])[1:] ** 2 - 1
        bends = np.vstack([squares, *((t[j] > at) - share for j, at, share in jumps)])
        # Where lines are few, their products are factors too, for interactions of three.
        one, other = np.triu_indices(len(plain) - 1 if len(plain) <= _FEW_LINES else 0, 1)
        centred = plain[1:] - means
        return bends, np.r_[centred, bends, centred[one] * centred[other]]

    def terms(t: Array) -> list[Array]:
        bends, each = factors(t, plain := straight(t))
        return [plain, curves(t, plain), np.r_[bends, each[u] * each[v]]]

    plain = straight(table)
    slopes, means = solve(plain @ plain.T, plain @ target), plain[1:].mean(axis=1, keepdims=True)
    count = max(min(round(2 * len(target) ** 0.25), _MAX_BUMPS // (len(amounts) + 1)), 2)
    low, high = np.quantile(curved(table, plain), [0.003, 0.997], axis=1)
    # Bumps around scattered points follow a surface in a few amounts.
    anchors = np.random.default_rng(0).random((len(amounts), 60 if 1 < len(amounts) < 6 else 0))
    smooth = np.r_[plain, curves(table, plain)]
    left = target - solve(smooth @ smooth.T, smooth @ target) @ smooth
    jumps = _jumps(table, amounts, left, _MAX_JUMPS)
    left, each = target - slopes @ plain, factors(table, plain)[1]
    # A jump may show only in a product, so the two factors of the best one get a search each.
    for i in np.ravel(_pairs(each, left, len(means), 1)):
        jumps += _jumps(table, amounts, left * each[i], 2)
    u, v = _pairs(factors(table, plain)[1], left, len(means), _MAX_PRODUCTS)
    return terms


def logarithm(values: Array, kurtosis: float) -> Callable[[Array], Array] | None:
    """For a column with tails that long, a logarithm that takes zero and negative values too."""
    if np.mean((values - values.mean()) ** 4) <= kurtosis * values.var() ** 2:
        return None
    origin = 0 if 0 <= values.min() < values.std() else np.median(values)
    unit = np.quantile(abs(values - origin)[values != origin], 0.5 if origin else 0.01)
    return lambda values: np.arcsinh((values - origin) / unit)


def _jumps(table: Array, amounts: list[int], left: Array, most: int) -> list[tuple[Any, ...]]:
    """Where a fit is furthest behind or ahead: the column, the value, and the share above it."""
    found = []
    for j in amounts:
        distinct, place = np.unique(table[j], return_inverse=True)
        sums = np.bincount(place, left - left.mean()).cumsum()
        order, runs = np.argsort(-abs(sums)), np.diff(sums > 0, prepend=False).cumsum()
        peaks = order[np.sort(np.unique(runs[order], return_index=True)[1])[:most]]
        found += [(abs(sums[i]), j, distinct[i : i + 2].mean()) for i in peaks]
    return [(j, at, np.mean(table[j] > at)) for _, j, at in sorted(found)[-most:]]


def _pairs(factors: Array, left: Array, lines: int, most: int) -> tuple[Array, Array]:
    """The pairs whose products follow `left` best. Those of two lines are preferred."""
    squares, (u, v) = factors**2, np.triu_indices(len(factors), 1)
    gains = ((factors * left) @ factors.T) ** 2 / (squares @ squares.T + 1e-9)
    best = np.argsort(-gains[u, v] * np.where(v < lines, 3, 1), kind="stable")[:most]
    return u[best], v[best]
