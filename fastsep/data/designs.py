"""The columns that stand for covariates in a regression: straight lines, unless those mislead."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial import legendre

import fastsep as fs
from fastsep.data.columns import Column, standardized
from fastsep.data.common import Array, Name, spell_all
from fastsep.data.errors import NotEstimable
from fastsep.data.regression import Fit

MAX_ENTRIES = 100_000_000
# A simpler design is given up only on strong evidence, which leaves its intervals as they are.
# The gain is in twice the log-likelihood of rows left out, and chance passes it about as rarely.
_EVIDENCE, _GAIN = 0.001, 12
_MAX_PRODUCTS, _MAX_CODES, _MAX_DEGREE = 100, 200, 16

Estimator = Callable[[Array], Fit]


class Design(NamedTuple):
    """`form` completes the sentence "the outcome is ..."."""

    matrix: Array
    form: str
    is_straight: bool = False
    codes: tuple[Name, ...] = ()


def straight(covariates: Sequence[Column], rows: int) -> Design:
    """An intercept, the numbers, and a column for each category but the first."""
    if rows * sum(column.size or 1 for column in covariates) > MAX_ENTRIES:
        raise fs.LimitExceeded(f"the regression is past the limit of {MAX_ENTRIES:,} cells")
    terms = [term for column in covariates for term in _terms(column)]
    return Design(np.array([np.ones(rows), *terms]).T, "linear in the covariates", True)


def choose(
    estimator: Estimator, covariates: Sequence[Column], rows: int, pooled: Estimator | None = None
) -> tuple[Fit, Design]:
    """The straight fit, unless a richer design moves it by more than chance, or predicts better.

    Codes may leave `estimator` without an answer, if some code lacks a treatment. `pooled`, an
    estimator that needs no such overlap, then shows whether to ignore them would mislead.
    """
    design = previous = straight(covariates, rows)
    fit = estimator(design.matrix)
    for richer in _richer(design, covariates):
        try:
            other = estimator(richer.matrix)
        except NotEstimable as error:
            if richer.codes and pooled and _matters(pooled, previous, richer):
                raise NotEstimable(
                    f"the whole numbers in {spell_all(richer.codes)} act as codes, "
                    f"and as categories they give no estimate ({error}); merge rare ones, or "
                    "declare the column continuous"
                ) from None
        else:
            margin = np.exp(_GAIN / rows) if design.is_straight else 1
            if _differ(fit, other) or (not _same(fit, other) and margin * other.loss < fit.loss):
                fit, design = other, richer
        previous = richer
    return fit, design


def _same(one: Fit, other: Fit) -> bool:
    return abs(one.estimate - other.estimate) <= 1e-9 * abs(one.estimate)


def _differ(one: Fit, other: Fit) -> bool:
    """Hausman's test (1978). An exact fit has only rounding for its errors."""
    return not _same(one, other) and (other - one).excludes_zero(_EVIDENCE)


def _matters(estimator: Estimator, simple: Design, richer: Design) -> bool:
    try:
        return _differ(estimator(simple.matrix), estimator(richer.matrix))
    except NotEstimable:
        return False


def _richer(design: Design, covariates: Sequence[Column]) -> Iterator[Design]:
    """Ever more flexible designs, each holding those before, as far as the rows allow."""
    matrix, rows = design.matrix, len(design.matrix)
    numbers = [column for column in covariates if not column.size and not column.is_constant]
    codes = tuple(c for c in numbers if c.may_be_codes and len(np.unique(c.values)) <= _MAX_CODES)
    named = tuple(column.name for column in codes)
    steps = (
        (_curves(numbers), 20, "a smooth curve in each covariate", ()),
        (_cubics(covariates), 10, "curved in the covariates, with products of pairs", ()),
        (_indicators(codes), 2, f"free to differ between the codes of {spell_all(named)}", named),
    )
    for terms, rows_a_term, form, coded in steps:
        room = max(min(rows // rows_a_term, MAX_ENTRIES // rows) - matrix.shape[1], 0)
        if 0 < len(added := list(islice(terms, room + 1))) <= room:
            matrix = np.column_stack([matrix, *added])
            yield Design(matrix, f"{form} (straight lines did not fit)", codes=coded)


def _terms(column: Column) -> list[Array]:
    if column.is_constant:
        return []
    if column.size:
        return [column.values == code for code in range(1, column.size)]
    return [standardized(column.values)]


def _cubics(covariates: Sequence[Column]) -> Iterator[Array]:
    terms = list(map(_terms, covariates))
    yield from (t**power for each in terms for t in each if t.dtype != bool for power in (2, 3))
    if sum(len(a) * len(b) for a, b in combinations(terms, 2)) <= _MAX_PRODUCTS:
        yield from (u * v for a, b in combinations(terms, 2) for u in a for v in b)


def _curves(numbers: Sequence[Column]) -> Iterator[Array]:
    """Polynomials in the ranks, which bend where the rows are, however skewed the column is."""
    for column in numbers:
        rows = len(column.values)
        ranks = (2 * pd.Series(column.values).rank().to_numpy() - 1) / rows - 1
        yield from legendre.legvander(ranks, min(round(0.7 * rows ** (1 / 3)), _MAX_DEGREE)).T[1:]


def _indicators(codes: Sequence[Column]) -> Iterator[Array]:
    return (column.values == code for column in codes for code in np.unique(column.values)[1:])
