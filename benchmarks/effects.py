"""An average effect by adjustment, beside DoubleML with LightGBM."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.special import expit

import fastsep as fs
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import timed
from fastsep import data

COVARIATES = 20
# The covariates' effect on both the treatment and the outcome. The curved one needs the trees.
WORLDS = {
    "linear": lambda c: c.sum(axis=0) / 4,
    "curved": lambda c: c[0] * c[1] + np.sin(2 * c[2]) + (c[3] > 0.5) + c[4:8].max(axis=0) - 1.3,
}


def effect(run: Run) -> Iterator[Record]:
    """The true effect is 1. DoubleML's time is that of its fastest use of the cores."""
    if find_spec("doubleml") is None:
        yield {"note": "no time, as DoubleML is not installed"}
        return
    g = fs.Graph([("x", "y"), *((v, end) for v in range(COVARIATES) for end in "xy")])

    def ours(c: Any, x: Any, y: Any) -> data.Effect:
        return data.estimate_effect(g, {**dict(enumerate(c)), "x": x, "y": y}, "x", "y")

    rows = run.sized(100_000, tiny=3000)
    cores = os.cpu_count() or 1
    for name in run.sized([*WORLDS], tiny=["linear"]):
        rng = run.rng()
        c = rng.standard_normal((COVARIATES, rows))
        x = 1 * (rng.random(rows) < expit(WORLDS[name](c) / 2))
        y = x + WORLDS[name](c) + rng.standard_normal(rows)
        if not run.tiny:  # a small call loads the libraries
            few = c[:, :3000], x[:3000], y[:3000]
            ours(*few)
            _doubleml(*few, 1, 1)
        seconds, found = timed(ours, c, x, y)
        set_ups = run.sized([(cores, 1), (1, cores)], tiny=[(1, 1)])
        theirs, (expected, error) = min(timed(_doubleml, c, x, y, *each) for each in set_ups)
        if abs(found.estimate - expected) > 0.1 + 4 * error:
            raise Disagreement(f"DoubleML has {expected} in the {name} world, not {found.estimate}")
        times = {"fastsep": seconds, "DoubleML": theirs, "gain": theirs / seconds}
        yield {"world": name, **times, "estimate": found.estimate, "DoubleML's": expected}


def _doubleml(c: Any, x: Any, y: Any, threads: int, jobs: int) -> tuple[float, float]:
    """Its estimate and standard error, with `threads` a model and `jobs` folds at a time."""
    import doubleml
    import joblib
    import lightgbm

    settings: dict[str, Any] = {"n_jobs": threads, "verbose": -1, "force_col_wise": True}
    learners = lightgbm.LGBMRegressor(**settings), lightgbm.LGBMClassifier(**settings)
    model = doubleml.DoubleMLIRM(doubleml.DoubleMLData.from_arrays(c.T, y, x), *learners)
    with joblib.parallel_config("threading"):  # so that it need not start processes
        model.fit(n_jobs_cv=jobs)
    return float(model.coef[0]), float(model.se[0])
