"""Partial correlations from a correlation matrix.

The given nodes, and then x, are regressed on those before them. That is the LDL form of the
Cholesky factor of their correlations, and it serves every y that follows with the same x and set.
"""

from fastsep.kernels.learning.table import given_of, row_of, starts_group
from fastsep.kernels.runtime.bundle import F64, I32, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window

# A column with less of its variance left than this is a function of the others, up to rounding.
NOTHING_LEFT = 1e-10
_NAN = float("nan")


class Correlations(Bundle):
    """A table of tests, working memory for one test, and the results."""

    nodes: int
    matrix: F64
    size: int
    table: I32

    slopes: F64  # of each given node and then of x, on the residual of each one before it
    precisions: F64  # one over the variance of each given node's residual, or 0 if none is left
    covariances: F64  # of one node with each of those residuals

    signed_square: F64  # r * |r|, or NaN if the given nodes determine x or y
    rank: I32  # how many of the given nodes are no linear function of those before them


@kernel
def partial_correlations(c: Correlations) -> None:
    """Fill in the results of each test."""
    # Most tests have few nodes given. Where their number is a constant, LLVM unrolls the loops.
    if c.size == 0:
        _each_test(c, 0)
    elif c.size == 1:
        _each_test(c, 1)
    elif c.size == 2:
        _each_test(c, 2)
    elif c.size == 3:
        _each_test(c, 3)
    elif c.size == 4:
        _each_test(c, 4)
    else:
        _each_test(c, c.size)


@step
def _each_test(c: Correlations, size: int) -> None:
    x_slopes = _slopes_of(c, size)
    x_variance = 1.0
    rank = 0
    for i in range(len(c.rank)):
        row = row_of(c.table, size, i)
        x = row[0]
        y = row[1]
        given = given_of(row)
        if starts_group(c.table, size, i):
            rank = _factor(c, given)
            x_variance = _regress(c, x, given)
            _keep_slopes(c, x_slopes)
        y_variance = _regress(c, y, given)
        covariance = _residual_covariance(c, x, y, x_slopes)
        magnitude = covariance if covariance > 0 else -covariance
        is_defined = (x_variance > NOTHING_LEFT) & (y_variance > NOTHING_LEFT)
        square = covariance * magnitude / (x_variance * y_variance)
        c.signed_square[i] = square if is_defined else _NAN
        c.rank[i] = rank


@step
def _slopes_of(c: Correlations, j: int) -> Span:
    start = j * (j - 1) // 2
    return window(c.slopes, start, start + j)


@step
def _factor(c: Correlations, given: Span) -> int:
    """Regress each given node on those before it. Returns their rank."""
    rank = 0
    for j in range(len(given)):
        variance = _regress(c, given[j], window(given, 0, j))
        _keep_slopes(c, _slopes_of(c, j))
        c.precisions[j] = 1 / variance if variance > NOTHING_LEFT else 0.0
        rank += variance > NOTHING_LEFT
    return rank


@step
def _regress(c: Correlations, v: int, given: Span) -> float:
    """The variance that v has left, given nodes that are factored. Fills in `covariances`."""
    variance = 1.0
    for j in range(len(given)):
        covariance = _residual_covariance(c, given[j], v, _slopes_of(c, j))
        c.covariances[j] = covariance
        variance -= covariance * covariance * c.precisions[j]
    return variance


@step
def _residual_covariance(c: Correlations, u: int, v: int, u_slopes: Span) -> float:
    """The covariance of the residual of u with v, whose earlier `covariances` are filled in."""
    covariance: float = c.matrix[u * c.nodes + v]
    for j in range(len(u_slopes)):
        covariance -= u_slopes[j] * c.covariances[j]
    return covariance


@step
def _keep_slopes(c: Correlations, slopes: Span) -> None:
    """Store the slopes of the node that was last regressed."""
    for j in range(len(slopes)):
        slopes[j] = c.covariances[j] * c.precisions[j]
