"""Effects by the Wald ratio."""

import numpy as np
import pytest

from fastsep.data import (
    LinearModel,
    NotEstimable,
    estimate_effect,
)
from tests.data.worlds import (
    INSTRUMENTED,
    PARTS,
    assert_calibrated,
    assert_near,
    dag,
)


def test_the_wald_ratio_with_a_conditioning_set():
    g = dag("z->x->y, x<->y, z<-c->y")
    model = LinearModel.random(g, seed=0)
    frame = model.simulate(PARTS * 600, seed=0)
    truth = model.effect("x", "y")
    assert_calibrated(g, frame, "x", truth, "Wald ratio", instrument="z", learner="linear")


def test_ones_own_set_strengthens_an_instrument():
    g = dag("z->x->y, x<->y, x<-c->y")
    z, c, u, noise = np.random.default_rng(0).normal(size=(4, 1000))
    x = (z > 0) + 30 * c + u
    frame = {"z": z > 0, "c": c, "x": x, "y": x + c**2 + u + noise}
    with pytest.raises(NotEstimable, match=r"weak instrument.*adjust_for"):
        estimate_effect(g, frame, "x", "y", instrument="z")
    assert_near(estimate_effect(g, frame, "x", "y", instrument="z", adjust_for="c"), 1, 0.5)
    with pytest.raises(NotEstimable, match=r"does not make 'z' an instrument given \{c"):
        estimate_effect(dag("z->x->y, z->c<->y"), frame, "x", "y", instrument="z", adjust_for="c")


def test_an_instrument_may_act_through_its_square():
    z, u, noise = np.random.default_rng(0).normal(size=(3, 1000))
    frame = {"z": z, "x": z**2 + u, "y": z**2 + 2 * u + noise}
    assert_near(estimate_effect(INSTRUMENTED, frame, "x", "y", instrument="z"), 1, 0.2)
