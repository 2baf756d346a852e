"""The effect that an instrument gives in a linear model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from fastsep.data import designs
from fastsep.data.columns import Column
from fastsep.data.common import Array, spell
from fastsep.data.errors import NotEstimable
from fastsep.data.regression import slope

MIN_FIRST_STAGE_F = 10


class Wald(NamedTuple):
    """`strength` is the F statistic of the first stage."""

    estimate: float
    interval: tuple[float, float]
    strength: float
    design: designs.Design


def wald_ratio(x: Array, y: Array, z: Column, given: Sequence[Column], level: float) -> Wald:
    """The slope of y in z over that of x.

    The interval has the effects b for which y - b x shows no slope in z (Anderson and Rubin 1949).
    It keeps its level where that of the delta method does not.
    """
    chosen = (designs.choose(partial(slope, [z], v), given, len(y))[1] for v in (x, y))
    design = max(chosen, key=lambda each: each.matrix.shape[1])
    first, reduced = slope([z], x, design.matrix), slope([z], y, design.matrix)
    squared = special.stdtrit(first.freedom, (1 + level) / 2) ** 2
    strength = first.estimate**2 / max(float(first.errors @ first.errors), 1e-200)
    if strength <= (needed := max(MIN_FIRST_STAGE_F, squared)):
        raise NotEstimable(
            f"{spell(z.name)} is a weak instrument: the F statistic of the first stage is "
            f"{strength:.1f}, and must be over {needed:.3g}"
        )
    a = first.estimate**2 - squared * (first.errors @ first.errors)
    b = first.estimate * reduced.estimate - squared * (first.errors @ reduced.errors)
    c = reduced.estimate**2 - squared * (reduced.errors @ reduced.errors)
    root = np.sqrt(max(b * b - a * c, 0))
    interval = float((b - root) / a), float((b + root) / a)
    return Wald(reduced.estimate / first.estimate, interval, float(strength), design)
