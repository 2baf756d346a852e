"""Regressions that predict each row from other rows, so that overfitting biases no estimate."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import scipy
from threadpoolctl import ThreadpoolController

import fastsep as fs
from fastsep.data.cells import Cells, find_cells
from fastsep.data.columns import Column, Sample
from fastsep.data.common import Array, Name, progress, require_count, show
from fastsep.data.terms import CURVE, EXTRA, LINE, flexible, lines, solve

FOLDS = 5
_CHUNK, _MAX_PICKED = 2048, 24
_controller = cache(ThreadpoolController)
# From the columns' values, or from changes to them, to the prediction for each row.
Predictor = Callable[..., Array]


class Learner(NamedTuple):
    """`model` is None, "linear" or an estimator. `folds` has each row's, drawn in `units`."""

    model: Any
    folds: Array
    units: Array
    seed: int
    on_fit: Callable[[], object]
    cells: Cells = Cells()

    def with_cells(self, columns: Sequence[Column], *targets: Array, doses: int = 0) -> "Learner":
        """With the cells that have effects on a target, or on the spread of the first `doses`."""
        codes = [c.size or c.may_be_codes for c in columns]
        if self.model == "linear" or not any(codes):
            return self
        smooth, straight = self._replace(model=None), self._replace(model="linear")
        lefts = [(smooth.left(columns, t, trees=False), t) for t in targets]
        # Weights need each cell's spread more exactly than a search among products gives it.
        amounts = [c for c, is_code in zip(columns, codes, strict=True) if not is_code]
        lefts += [(straight.left(amounts, abs(left)), t) for left, t in lefts[:doses]]
        free = [left for left, target in lefts if left.std() > 1e-5 * target.std()]
        return self._replace(cells=find_cells(columns, free, self.units)) if free else self

    def fit(self, columns: Sequence[Column], target: Array, trees: bool = True) -> Predictor:
        """A function that predicts every row, after any changes to the columns' values."""
        if self.cells:  # a first fit finds their effects, which would blur the rest for the second
            plain = self._replace(cells=Cells())
            first = self.cells.fitted(plain.left(columns, target, trees=False))
            rest = plain.fit(columns, target - first, trees)
            effects = self.cells.fitted(target - rest())
            return lambda changes={}: rest(changes) + effects
        columns = [column for column in columns if not column.is_constant]
        is_chance, (mean, spread) = target.dtype == bool, Column("", target).moments
        scaled = (target - mean) / spread
        table = np.array([c.values for c in columns], float).reshape(-1, len(target))
        if self.model == "linear" or not columns:
            predictor = _straight(columns, table, scaled)
        elif self.model is not None and (is_chance or not hasattr(self.model, "predict_proba")):
            predictor, mean, spread = self._own(columns, table, target), 0, 1
        else:
            predictor = self._smooth(columns, table, scaled)
            predictor = self._boosted(predictor, table, scaled) if trees else predictor
        self.on_fit()

        def predict(changes: Mapping[Name, Any] = {}) -> Array:
            each = (changes.get(c.name, c.values) + np.zeros(len(target)) for c in columns)
            values = mean + spread * predictor(np.array([*each]) if changes else table)
            return values.clip(0, 1) if is_chance else values

        return predict

    def left(self, columns: Sequence[Column], target: Array, trees: bool = True) -> Array:
        """What the columns leave unexplained of the target."""
        return np.asarray(target - self.fit(columns, target, trees)())

    def _by_fold(self, predictors: Sequence[Predictor], table: Array) -> Array:
        values = np.zeros(len(self.folds))
        for k, predict in enumerate(predictors):
            values[self.folds == k] = predict(table[:, self.folds == k].T)
        return values

    def _own(self, columns: Sequence[Column], table: Array, target: Array) -> Predictor:
        from sklearn.base import clone

        def fitted(rows: Array) -> Any:
            model = clone(self.model).fit(lines(columns, table[:, rows])[1:].T, target[rows] * 1)
            if hasattr(model, "predict_proba"):
                return lambda terms: model.predict_proba(terms) @ model.classes_
            return model.predict

        models = [fitted(self.folds != k) for k in range(FOLDS)]
        return lambda table: self._by_fold(models, lines(columns, table)[1:])

    def _smooth(self, columns: Sequence[Column], table: Array, target: Array) -> Predictor:
        """The mix of regressions that best predicts the rows left out."""
        terms, grams = flexible(columns, table, target), np.zeros(())
        kinds = np.repeat([LINE, CURVE, EXTRA], [*map(len, terms(table[:, :1]))])
        chunks = [slice(at, at + _CHUNK) for at in range(0, len(target), _CHUNK)]
        for rows in chunks:
            both = np.vstack([*terms(table[:, rows]), target[rows]]).T
            grams = grams + [f.T @ f for f in (both[self.folds[rows] == k] for k in range(FOLDS))]
        slopes = np.array([_candidates(grams.sum(axis=0) - gram, kinds) for gram in grams])

        def predicted(slopes: Array, table: Array) -> Array:
            by_fold = np.concatenate([slopes @ np.vstack(terms(table[:, c])) for c in chunks], -1)
            return np.asarray(by_fold[self.folds, ..., np.arange(len(target))])

        each = predicted(slopes, table)
        weights = scipy.optimize.nnls(each, target, maxiter=1000)[0]
        return lambda t: each @ weights if t is table else predicted(weights @ slopes, t)

    def _boosted(self, smooth: Predictor, table: Array, target: Array) -> Predictor:
        """With boosted trees for what is left, for as long as they help."""
        import lightgbm

        left, rows = target - smooth(table), len(target)
        settings = {
            "learning_rate": 0.15,
            "num_leaves": int(np.clip(rows**0.5 / 6, 4, 24)),
            "min_data_in_leaf": 10,
            "lambda_l2": 10,
            "early_stopping_round": 4,
            "early_stopping_min_delta": 0.5 * left.var() / rows,
            "num_threads": 1,
            "force_col_wise": True,
            "verbose": -1,
        }
        tests = [self.folds == k for k in range(FOLDS)]
        splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
        data = lightgbm.Dataset(table.T, left)
        found: Any = lightgbm.cv(settings, data, 150, splits, metrics="l2", return_cvbooster=True)
        if found["valid l2-mean"][-1] >= left.var() * (1 - 4 / rows):
            return smooth
        models = [partial(each.predict, num_threads=1) for each in found["cvbooster"].boosters]
        return lambda table: smooth(table) + self._by_fold(models, table)


@contextmanager
def learning(model: Any, sample: Sample, seed: int) -> Iterator[Learner]:
    """A learner for a sample. The rows of a cluster share a fold, unless it is a column too."""
    require_count("seed", seed)
    model = model if model in (None, "linear") else _estimator(model, seed)
    apart = sample.clusters is None or sample.cluster in sample.columns
    units: Any = np.arange(sample.rows) if apart else sample.clusters
    folds = np.random.default_rng(seed).permutation(units.max() + 1) % FOLDS
    # The order of a sum, and so its last digits, would follow the number of BLAS's threads.
    with _controller().limit(limits=1, user_api="blas"), progress("Fitting", "models") as bar:
        yield Learner(model, folds[units], units, seed, bar.update)


def _estimator(model: Any, seed: int) -> Any:
    """A seeded regressor, or a classifier that gives probabilities."""
    from sklearn import base, calibration

    if isinstance(model, type) or not all(hasattr(model, a) for a in ("get_params", "predict")):
        raise fs.InvalidQuery(f"learner is 'linear' or a scikit-learn estimator, not {show(model)}")
    unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
    model = base.clone(model).set_params(**dict.fromkeys(unseeded, seed))
    only_labels = base.is_classifier(model) and not hasattr(model, "predict_proba")
    return calibration.CalibratedClassifierCV(model) if only_labels else model


def _straight(columns: Sequence[Column], table: Array, target: Array) -> Predictor:
    slopes = solve((terms := lines(columns, table)) @ terms.T, terms @ target)
    return lambda table: slopes @ lines(columns, table)


def _candidates(gram: Array, kinds: Array) -> Array:
    """The coefficients of several regressions. The target comes last in the Gram matrix."""
    straight, bumps = kinds == LINE, kinds == CURVE
    picked = _picked(gram, straight, kinds == EXTRA)
    few = _picked(gram, np.arange(len(kinds)) == 0, straight) if straight.sum() > 8 else straight
    choices = [(few, 0), (straight, 0), (picked, 0), *((picked | bumps, p) for p in (3, 0.1))]
    slopes = np.zeros((len(choices), len(kinds)))
    for own, (used, penalty) in zip(slopes, choices, strict=True):
        own[used] = solve(gram[np.ix_(used, used)], gram[-1, :-1][used], penalty * bumps[used])
    return slopes


def _picked(gram: Array, kept: Array, offered: Array) -> Array:
    """`kept`, and the offered terms that a greedy search adds, by the extended BIC."""
    from sklearn.linear_model import orthogonal_mp_gram

    ours, rows, picked = np.flatnonzero(kept), gram[0, 0], kept.copy()
    left = gram - gram[ours].T @ solve(gram[np.ix_(ours, ours)], gram[ours])
    new = np.flatnonzero(offered & (left.diagonal() > 1e-6 * gram.diagonal())[:-1])
    if (most := min(len(new), _MAX_PICKED, int(rows - len(ours)) // 4)) < 1 or left[-1, -1] < 1e-9:
        return picked
    norms = np.sqrt(left.diagonal()[new])
    own, sides = left[np.ix_(new, new)] / np.outer(norms, norms), left[new, -1] / norms
    with warnings.catch_warnings(action="ignore"):  # that it stops at a redundant term
        path = orthogonal_mp_gram(own, sides, n_nonzero_coefs=most, return_path=True)
    path = np.c_[0 * sides, path.reshape(len(new), -1)]
    losses = rows * np.log((left[-1, -1] - sides @ path).clip(1e-12))
    best = np.argmin(losses + np.arange(len(losses)) * np.log(rows * len(new)))
    picked[new[path[:, best] != 0]] = True
    return picked
