"""The default model: stacked regressions (Breiman 1996), and boosted trees for their residuals.

Each is fitted once for each fold, on the other folds. All the regressions of all the folds come
from one pass over the rows, through their Gram matrices.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from fastsep.data.common import Array
from fastsep.data.learning.terms import FlexibleTerms, solve_ridge
from fastsep.data.variables import Variable

FOLDS = 5
# The terms of this many rows stay in the processor's cache.
_CHUNK_ROWS = 2048
# The splines are fitted twice: with the ridge penalty for a gentle curve, and for a sharp one.
_SPLINE_PENALTIES = (3, 0.1)
# With more linear terms than this, a regression on only the useful ones joins the stack.
_MANY_LINES = 8
# Forward selection adds at most this many terms, and at most one for every four free rows.
_MAX_SELECTED, _ROWS_A_TERM = 24, 4
_MAX_TREES = 150
# Trees are kept if they lower the sum of squares by this many times the residual variance, which
# chance seldom does.
_LEAST_GAIN_OF_TREES = 4


class CrossFit(NamedTuple):
    """The `fitted` values of the training rows, and a function `predict(values, folds)`.

    Both take each row's prediction from the model that did not see the row's fold.
    """

    fitted: Array
    predict: Callable[[Array, Array], Array]


def by_fold(models: Sequence[Callable[[Array], Array]], values: Array, folds: Array) -> Array:
    """Each row's prediction by its fold's model. The models take rows as scikit-learn does."""
    predictions = np.zeros(len(folds))
    for fold in np.unique(folds):
        predictions[folds == fold] = models[fold](values[:, folds == fold].T)
    return predictions


def stacked_regressions(
    variables: Sequence[Variable], values: Array, target: Array, folds: Array
) -> CrossFit:
    """The non-negative mix of several regressions that best predicts the rows left out."""
    terms = FlexibleTerms(variables, values, target)
    sizes = [len(kind) for kind in terms(values[:, :1])]
    is_line, is_spline, is_candidate = np.repeat(np.eye(3, dtype=bool), sizes, axis=1)

    def chunks(values: Array) -> Iterator[tuple[slice, Array]]:
        for start in range(0, values.shape[1], _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            yield rows, np.vstack(terms(values[:, rows]))

    def predicted(coefficients: Array, values: Array, folds: Array) -> Array:
        by_every_fold = np.concatenate([coefficients @ own for _, own in chunks(values)], axis=-1)
        return np.asarray(by_every_fold[folds, ..., np.arange(len(folds))])

    # The target is the last row and column of each fold's Gram matrix.
    grams = np.zeros((FOLDS, sum(sizes) + 1, sum(sizes) + 1))
    for rows, own in chunks(values):
        design = np.vstack([own, target[rows]]).T
        for fold in range(FOLDS):
            part = design[folds[rows] == fold]
            grams[fold] += part.T @ part
    training_grams = grams.sum(axis=0) - grams
    coefficients = np.array(
        [_regressions(gram, is_line, is_spline, is_candidate) for gram in training_grams]
    )
    predictions = predicted(coefficients, values, folds)
    mix = scipy.optimize.nnls(predictions, target, maxiter=1000)[0]
    return CrossFit(predictions @ mix, partial(predicted, mix @ coefficients))


def _regressions(gram: Array, is_line: Array, is_spline: Array, is_candidate: Array) -> Array:
    """The coefficients of each regression in the stack, from the simplest to the most flexible."""
    useful_lines = is_line
    if is_line.sum() > _MANY_LINES:
        is_constant = np.arange(len(is_line)) == 0
        useful_lines = _forward_selection(gram, is_constant, is_line)
    selected = _forward_selection(gram, is_line, is_candidate)

    def regression(is_used: Array, penalty: float = 0) -> Array:
        used = np.flatnonzero(is_used)
        coefficients = np.zeros(len(is_used))
        penalties = penalty * is_spline[used]
        coefficients[used] = solve_ridge(gram[np.ix_(used, used)], gram[-1, used], penalties)
        return coefficients

    with_splines = [regression(selected | is_spline, penalty) for penalty in _SPLINE_PENALTIES]
    return np.array([*map(regression, (useful_lines, is_line, selected)), *with_splines])


def _forward_selection(gram: Array, is_kept: Array, is_offered: Array) -> Array:
    """The kept terms, and those of the offered ones that orthogonal matching pursuit adds.

    It stops where the extended BIC (Chen and Chen 2008) is least.
    """
    from sklearn.linear_model import orthogonal_mp_gram

    rows = gram[0, 0]
    kept = np.flatnonzero(is_kept)
    # The Gram matrix of the residuals of all the terms, and of the target, given the kept terms.
    partial_gram = gram - gram[kept].T @ solve_ridge(gram[np.ix_(kept, kept)], gram[kept])
    sum_of_squares = partial_gram[-1, -1]
    is_new = partial_gram.diagonal() > 1e-6 * gram.diagonal()
    offered = np.flatnonzero(is_offered & is_new[:-1])
    most = min(len(offered), _MAX_SELECTED, int(rows - len(kept)) // _ROWS_A_TERM)
    if most < 1 or sum_of_squares < 1e-9:
        return is_kept

    lengths = np.sqrt(partial_gram.diagonal()[offered])
    correlations = partial_gram[np.ix_(offered, offered)] / np.outer(lengths, lengths)
    with_target = partial_gram[offered, -1] / lengths
    with warnings.catch_warnings(action="ignore"):  # it warns when it stops at a redundant term
        path = orthogonal_mp_gram(correlations, with_target, n_nonzero_coefs=most, return_path=True)
    # Column k has the coefficients after k steps.
    path = np.column_stack([np.zeros(len(offered)), path.reshape(len(offered), -1)])
    unexplained = (sum_of_squares - with_target @ path).clip(1e-12)
    bic = rows * np.log(unexplained) + np.arange(path.shape[1]) * np.log(rows * len(offered))
    is_selected = is_kept.copy()
    is_selected[offered[path[:, np.argmin(bic)] != 0]] = True
    return is_selected


def with_trees(base: CrossFit, values: Array, target: Array, folds: Array) -> CrossFit:
    """A model plus boosted trees for its residuals, for as long as they improve the predictions."""
    import lightgbm

    residuals = target - base.fitted
    rows = len(target)
    settings = {
        "learning_rate": 0.15,
        "num_leaves": int(np.clip(np.sqrt(rows) / 6, 4, 24)),
        "min_data_in_leaf": 10,
        "lambda_l2": 10,
        "early_stopping_round": 4,
        "early_stopping_min_delta": 0.5 * residuals.var() / rows,
        "num_threads": 1,  # the same digits on every machine
        "force_col_wise": True,
        "verbose": -1,
    }
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(FOLDS)]
    data = lightgbm.Dataset(values.T, residuals)
    found: Any = lightgbm.cv(
        settings, data, _MAX_TREES, splits, metrics="l2", return_cvbooster=True
    )
    if found["valid l2-mean"][-1] >= residuals.var() * (1 - _LEAST_GAIN_OF_TREES / rows):
        return base
    models = [partial(booster.predict, num_threads=1) for booster in found["cvbooster"].boosters]

    def predict(values: Array, folds: Array) -> Array:
        return np.asarray(base.predict(values, folds) + by_fold(models, values, folds))

    return CrossFit(base.fitted + by_fold(models, values, folds), predict)
