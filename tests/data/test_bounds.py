"""Bounds from an instrument, and the instrumental inequality."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from fastsep.data import (
    NotEstimable,
    estimate_effect,
    instrument_bounds,
    instrumental_inequality,
)
from tests.data.worlds import (
    INSTRUMENTED,
    from_counts,
)

VITAMIN_A = from_counts(
    "zxy", {"000": 74, "001": 11514, "100": 34, "101": 2385, "110": 12, "111": 9663}
)


def test_vitamin_a():
    bounds = instrument_bounds(VITAMIN_A, "x", "y", "z")
    assert bounds == pytest.approx((-0.1946, 0.0054), abs=5e-5) and bounds.rows == 23_682
    assert instrumental_inequality(VITAMIN_A, "x", "y", "z")[:2] == (pytest.approx(1), 1)
    assigned = (2385 + 9663) / 12094 - 11514 / 11588
    assert estimate_effect(INSTRUMENTED, VITAMIN_A, "z", "y").estimate == pytest.approx(assigned)
    wald = estimate_effect(INSTRUMENTED, VITAMIN_A, "x", "y", instrument="z")
    assert wald.estimate == pytest.approx(assigned / (9675 / 12094))


@pytest.mark.parametrize("levels", [2, 3])
def test_bounds_equal_the_program_over_response_types(levels):
    rng = np.random.default_rng(levels)
    types = list(product(product((0, 1), repeat=levels), product((0, 1), repeat=2)))
    cells = list(product(range(levels), (0, 1), (0, 1)))
    matrix = np.array([[f[z] == x and g[x] == y for f, g in types] for z, x, y in cells])
    effect = np.array([g[1] - g[0] for _, g in types])
    for _ in range(8):
        people = rng.multinomial(500, rng.dirichlet([0.3] * len(types)))
        counts = matrix @ people
        frame = from_counts("zxy", dict(zip(cells, counts, strict=True)))
        expected = [s * linprog(s * effect, A_eq=matrix, b_eq=counts / 500).fun for s in (1, -1)]
        assert instrument_bounds(frame, "x", "y", "z") == pytest.approx(expected)


def test_an_instrument_may_have_many_codes():
    frame = pd.concat([VITAMIN_A.assign(z=VITAMIN_A.z + 2 * i) for i in range(8)])
    assert instrument_bounds(frame, "x", "y", "z") == pytest.approx((-0.1946, 0.0054), abs=5e-5)


@pytest.mark.parametrize(("scale", "verdict"), [(1, "sampling noise"), (100, "refutes")])
def test_a_broken_inequality_gives_no_bounds(scale, verdict):
    counts = {"000": 6, "001": 2, "011": 2, "100": 3, "101": 5, "111": 2}
    frame = from_counts("zxy", {cell: scale * count for cell, count in counts.items()})
    assert instrumental_inequality(frame, "x", "y", "z").value == pytest.approx(1.1)
    with pytest.raises(NotEstimable, match=verdict):
        instrument_bounds(frame, "x", "y", "z")
    frame.loc[frame.x == 1, "y"] = 2
    assert (instrumental_inequality(frame, "x", "y", "z").p_value < 0.05) == (scale == 100)
