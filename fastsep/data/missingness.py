"""Whether values are missing completely at random, as far as the other columns can show.

Complete rows are a fair sample only if the chance that a row is incomplete does not depend on its
values. That is tested here, in the spirit of Little (1988), column by column: the indicator of an
incomplete row must be uncorrelated with a few features of each column, where that column is
present. No test can show that a value is missing because of what it would have been.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from fastsep.data.codes import as_numbers
from fastsep.data.common import MIN_FREE_ROWS, Array, Name, NotEstimable, show, spell_list
from fastsep.data.means import covariance_test
from fastsep.data.samples import Dataset, Sample
from fastsep.data.variables import Variable, normal_scores

# The risk of a refusal where values are missing completely at random. A lower one would let more
# real dependence through, and with it more bias.
ALPHA = 0.02
DROP_OPTION = "drop_incomplete=True (--drop-incomplete)"
# Indicators are made for this many of a column's commonest values, if they have rows enough.
_MOST_INDICATORS = 30


class _Features(NamedTuple):
    """Functions of one column, in the rows where it is present, and 0 in the others.

    `trend` holds its normal scores, and `others` their absolute values and the indicators. They
    take any column, even one that would be refused as a variable.
    """

    trend: Array
    others: Array


class MissingnessTest:
    """Tests on one dataset."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._features = cache(self._features_of)

    def causes(
        self, is_complete: Array, given: Sequence[Name] = (), modifiers: Sequence[Name] = ()
    ) -> list[Name]:
        """The columns on which it depends whether a row is complete, the clearest first.

        Linear effects of the complete columns `given` are allowed for. A dependence is also looked
        for in each column's product with the `modifiers`, since opposite ones in two arms cancel.
        """
        p_values = self.p_values(is_complete, given, modifiers)
        found = [name for name, p in p_values.items() if p * len(p_values) <= ALPHA]
        return sorted(found, key=p_values.__getitem__)

    def p_values(
        self, is_complete: Array, given: Sequence[Name] = (), modifiers: Sequence[Name] = ()
    ) -> dict[Name, float]:
        """For each column that can be tested, the p-value of no dependence on it."""
        dataset = self._dataset
        controls = np.vstack(
            [np.ones(dataset.rows), *(np.vstack(self._features(v)) for v in given)]
        )
        clusters = None
        if dataset.cluster is not None:
            clusters = pd.factorize(dataset.series(dataset.cluster), use_na_sentinel=False)[0]
        p_values = {}
        for name in dataset.nodes:
            rows = dataset.is_present(name)
            indicator = is_complete[rows]
            is_testable = len(indicator) - len(controls) >= MIN_FREE_ROWS and not indicator.all()
            if name in given or not is_testable or not indicator.any():
                continue
            features = self._features(name)
            products = [features.trend * self._features(v).trend for v in modifiers if v != name]
            tested = np.vstack([features.trend, features.others, *products])
            groups = None if clusters is None else pd.factorize(clusters[rows])[0]
            p_values[name] = _p_value(indicator, tested[:, rows], controls[:, rows], groups)
        return p_values

    def predictors(self, name: Name, rows: Array) -> list[Variable]:
        """A column in some rows where it is present, as covariates."""
        features = self._features(name)
        varying = [features.trend[rows]]
        if np.isnan(as_numbers(self._dataset.series(name).dropna())).any():
            varying += list(features.others[:, rows])  # the order of words means nothing
        return [Variable(f"{name} {i}", values) for i, values in enumerate(varying)]

    def _features_of(self, name: Name) -> _Features:
        is_present = self._dataset.is_present(name)
        series = self._dataset.series(name)[is_present]
        label = pd.factorize(series)[0]
        numbers = as_numbers(series)
        scores = normal_scores(label if np.isnan(numbers).any() else numbers)
        counts = np.bincount(label)
        commonest = np.argsort(-counts, kind="stable")[:_MOST_INDICATORS]
        features = [scores]
        if len(counts) > 2:
            features.append(abs(scores))
            features += [label == each for each in commonest if counts[each] >= MIN_FREE_ROWS]
        matrix = np.zeros((len(features), len(is_present)))
        matrix[:, is_present] = [each - each.mean() for each in features]
        return _Features(matrix[0], matrix[1:])


def _p_value(indicator: Array, features: Array, controls: Array, groups: Array | None) -> float:
    """By a weighted Bonferroni correction, in which the first feature has half of the weight."""
    both = np.vstack([indicator, features])
    residuals = both - np.linalg.lstsq(controls.T, both.T)[0].T @ controls
    p_value = 1.0
    for i, feature in enumerate(residuals[1:]):
        if min(feature.std(), residuals[0].std()) < 1e-6:  # the controls explain it
            continue
        test = covariance_test(residuals[0], feature, residuals[0].var() * feature.var(), groups)
        weight = 1 if len(features) == 1 else 0.5 if i == 0 else 0.5 / (len(features) - 1)
        p_value = min(p_value, test.p_value / weight)
    return p_value


def require_fair_sample(sample: Sample, needed: Sequence[Name], treatments: Sequence[Name]) -> None:
    """Refuse a sample whose rows differ from those that it lost to the columns `needed`."""
    if not sample.dropped:
        return
    dataset = sample.dataset
    if causes := MissingnessTest(dataset).causes(sample.is_kept, modifiers=treatments):
        incomplete = dataset.incomplete(dataset.with_cluster(needed))
        raise NotEstimable(
            f"{sample.dropped:,} of {dataset.rows:,} rows lack {' or '.join(map(show, incomplete))}"
            f", and which rows do depends on {spell_list(causes[:5])}, so the complete rows may "
            f"give a biased result; impute the values, or drop those rows with {DROP_OPTION}"
        )
