"""Cross-fitting: each row is predicted from other rows, so that overfitting biases no estimate."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

import fastsep as fs
from fastsep.data.common import Array, show
from fastsep.data.learning.cell_search import find_cells
from fastsep.data.learning.cells import Cells
from fastsep.data.learning.stacking import FOLDS, CrossFit, by_fold, stacked_regressions, with_trees
from fastsep.data.learning.terms import least_squares, linear_terms, values_of
from fastsep.data.samples import Sample
from fastsep.data.variables import Variable

# Residuals under this share of the target's standard deviation are rounding errors.
_ROUNDING = 1e-5
_thread_pools = cache(ThreadpoolController)


class Fit(NamedTuple):
    """Each row's `fitted` value. `predict` gives them with some variables set to other values."""

    fitted: Array
    predict: Callable[[Mapping[Variable, Any]], Array]


@dataclass(frozen=True)
class Learner:
    """Fits regressions on the rows of one sample.

    `model` is None for the default, "linear", or a scikit-learn estimator. Least squares is fitted
    on all the rows, and the others are cross-fitted. `units` numbers the independent units, each of
    which lies in one of the `folds`. `on_fit` is called after each fit, to show progress.
    """

    model: Any
    folds: Array
    units: Array
    on_fit: Callable[[], object]
    cells: Cells = field(default_factory=Cells)

    @classmethod
    def for_sample(
        cls, sample: Sample, model: Any, seed: int, on_fit: Callable[[], object] = lambda: None
    ) -> Self:
        if not (model is None or model == "linear"):
            model = _seeded_estimator(model, seed)
        units = sample.clusters
        # A cluster that is also a covariate must be in every fold, for its effect to be learned.
        if units is None or sample.dataset.cluster in sample.names:
            units = np.arange(sample.rows)
        fold_of_unit = np.random.default_rng(seed).permutation(units.max() + 1) % FOLDS
        return cls(model, fold_of_unit[units], units, on_fit)

    @property
    def is_linear(self) -> bool:
        return isinstance(self.model, str)

    def linear(self) -> Self:
        return replace(self, model="linear")

    def without_cells(self) -> Self:
        return replace(self, cells=Cells())

    def with_cells(
        self,
        covariates: Sequence[Variable],
        targets: Sequence[Array],
        doses: Sequence[Array] = (),
    ) -> Self:
        """With fixed effects for the cells of the covariates that shift a target or a dose, or
        that change a dose's spread. A dose is a continuous treatment."""
        if self.is_linear or not any(v.is_discrete for v in covariates):
            return self
        default = replace(self, model=None)
        everything = [*doses, *targets]
        residuals = [default.residuals(covariates, each, trees=False) for each in everything]
        # Only the continuous covariates are taken out of the spread. What the discrete ones do to
        # it must remain, as the weights of a slope need each cell's own spread.
        continuous = [v for v in covariates if not v.is_discrete]
        spreads = [self.linear().residuals(continuous, abs(r)) for r in residuals[: len(doses)]]
        pairs = zip([*residuals, *spreads], [*everything, *doses], strict=True)
        varying = [np.nan_to_num(each) for each, target in pairs if not is_explained(target, each)]
        if not varying:
            return self
        return replace(self, cells=find_cells(covariates, varying, self.units))

    def fit(self, covariates: Sequence[Variable], target: Array, trees: bool = True) -> Fit:
        """Regress a target on the covariates, and on the fixed effects if there are any.

        Rows whose target is NaN are predicted, but not trained on. For a boolean target, the
        predictions are probabilities. Without `trees`, the default model is smooth and quicker.
        """
        if not self.cells:
            return self._fit_without_cells(covariates, target, trees)
        # Backfitting: the cells' effects would be noise to the model, so a first fit removes them.
        is_known = ~np.isnan(target)
        rows = None if is_known.all() else is_known
        rough = self._fit_without_cells(covariates, target, trees=False)
        rough_effects = self.cells.fitted(target - rough.fitted, rows)
        fit = self._fit_without_cells(covariates, target - rough_effects, trees)
        effects = self.cells.fitted(target - fit.fitted, rows)
        return Fit(fit.fitted + effects, lambda changes: fit.predict(changes) + effects)

    def residuals(self, covariates: Sequence[Variable], target: Array, trees: bool = True) -> Array:
        return np.asarray(target - self.fit(covariates, target, trees).fitted)

    def probabilities(self, covariates: Sequence[Variable], happened: Array) -> Array:
        """The probability of an event in each row, by isotonic calibration (van der Laan et al.
        2024): it is the event's frequency among the rows with similar predictions."""
        from sklearn.isotonic import IsotonicRegression

        predicted = self.fit(covariates, happened).fitted.round(9)  # equal but for rounding: equal
        stratum = pd.factorize(IsotonicRegression().fit_transform(predicted, 1 * happened))[0]
        # Each stratum gets one more unit with the overall frequency, so that no probability is 0.
        unit_rows = len(happened) / (self.units.max() + 1)
        events = np.bincount(stratum, happened) + unit_rows * happened.mean()
        rows = np.bincount(stratum) + unit_rows
        return np.asarray((events / rows)[stratum])

    def _fit_without_cells(self, covariates: Sequence[Variable], target: Array, trees: bool) -> Fit:
        covariates = [v for v in covariates if not v.is_constant]
        values = values_of(covariates, len(target))
        is_known = ~np.isnan(target)
        if is_known.all():
            model = self._trained(covariates, values, target, self.folds, trees)
            fitted = model.fitted
        else:
            training = values[:, is_known], target[is_known], self.folds[is_known]
            model = self._trained(covariates, *training, trees)
            fitted = model.predict(values, self.folds)
        self.on_fit()

        def clipped(predictions: Array) -> Array:
            return predictions.clip(0, 1) if target.dtype == bool else predictions

        def predict(changes: Mapping[Variable, Any]) -> Array:
            changed = values.copy()
            for j, variable in enumerate(covariates):
                changed[j] = changes.get(variable, variable.values)
            return clipped(model.predict(changed, self.folds))

        return Fit(clipped(fitted), predict)

    def _trained(
        self,
        covariates: Sequence[Variable],
        values: Array,
        target: Array,
        folds: Array,
        trees: bool,
    ) -> CrossFit:
        can_cross_fit = len(covariates) > 0 and np.bincount(folds, minlength=FOLDS).all()
        is_classifier = hasattr(self.model, "predict_proba")
        own_model_fits = self.model is not None and (target.dtype == bool or not is_classifier)
        if can_cross_fit and not self.is_linear and own_model_fits:
            return _cross_fitted(self.model, covariates, values, target, folds)

        # The penalties and tolerances of our own models are for a standardized target.
        original = Variable("target", target)
        mean, scale = original.mean, original.scale
        standard = (target - mean) / scale
        if self.is_linear or not can_cross_fit:
            model = _linear_regression(covariates, values, standard)
        else:
            model = stacked_regressions(covariates, values, standard, folds)
            if trees:
                model = with_trees(model, values, standard, folds)
        return CrossFit(
            mean + scale * model.fitted,
            lambda values, folds: mean + scale * model.predict(values, folds),
        )


def is_explained(target: Array, residuals: Array) -> bool:
    """Whether a regression left nothing of its target but rounding errors."""
    return bool(np.nanstd(residuals) <= _ROUNDING * np.nanstd(target))


def one_blas_thread() -> AbstractContextManager[Any]:
    """A context for reproducible digits: the order of a sum depends on the number of threads."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def _linear_regression(covariates: Sequence[Variable], values: Array, target: Array) -> CrossFit:
    terms = linear_terms(covariates, values)
    coefficients = least_squares(terms, target)
    return CrossFit(
        coefficients @ terms, lambda values, _: coefficients @ linear_terms(covariates, values)
    )


def _cross_fitted(
    estimator: Any, covariates: Sequence[Variable], values: Array, target: Array, folds: Array
) -> CrossFit:
    """A scikit-learn estimator, on standardized variables and indicators of categories."""
    from sklearn.base import clone

    def features(values: Array) -> Array:
        return linear_terms(covariates, values)[1:]

    def trained(rows: Array) -> Any:
        model = clone(estimator).fit(features(values[:, rows]).T, 1 * target[rows])
        if hasattr(model, "predict_proba"):
            return lambda terms: model.predict_proba(terms) @ model.classes_
        return model.predict

    models = [trained(folds != fold) for fold in range(FOLDS)]

    def predict(values: Array, folds: Array) -> Array:
        return by_fold(models, features(values), folds)

    return CrossFit(predict(values, folds), predict)


def _seeded_estimator(model: Any, seed: int) -> Any:
    """A copy of the caller's regressor, or of a classifier, made to give probabilities."""
    from sklearn import base, calibration

    is_estimator = hasattr(model, "get_params") and hasattr(model, "predict")
    if isinstance(model, type) or not is_estimator:
        raise fs.InvalidQuery(f"learner is 'linear' or a scikit-learn estimator, not {show(model)}")
    parameters = model.get_params()
    unseeded = [name for name in parameters if "random_state" in name and parameters[name] is None]
    model = base.clone(model).set_params(**dict.fromkeys(unseeded, seed))
    if base.is_classifier(model) and not hasattr(model, "predict_proba"):
        return calibration.CalibratedClassifierCV(model)
    return model
