"""The value of a formula from `identify` on categories, by counting."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse, special

from fastsep.data.columns import MIN_FREE_ROWS, Sample, strata
from fastsep.data.common import Array, Name, NotEstimable, spell_list
from fastsep.data.contrast import Contrast
from fastsep.data.dependence import independent_groups
from fastsep.data.formulas import evaluated
from fastsep.data.tables import Table, contract, require_fits
from fastsep.formula import Formula

DRAWS = 2000
_DRAW = object()  # the axis along which perturbed samples lie
_CHUNK_ENTRIES = 1 << 20


def counted(
    formula: Formula, sample: Sample, contrast: Contrast, level: float, seed: int
) -> tuple[float, tuple[float, float]]:
    """The effect in the sample's own frequencies, and its interval.

    The outcome comes last in the causal order, so the effect is linear in its mean within each cell
    of the other columns. It is carried as an axis of two: that mean, and its complement to 1.
    """
    (y,), rng, is_event = formula.y, np.random.default_rng(seed), contrast.outcome.dtype == bool
    others = [column for v, column in sample.columns.items() if v != y]
    _, first, cell = np.unique(strata(others, sample.rows)[0], True, True)
    sizes = {column.name: column.size for column in others} | {y: 2}
    scale = float(np.ptp(values := contrast.outcome.astype(float)))
    values, counts = (values - values.min()) / scale, np.bincount(cell)
    means = np.bincount(cell, values) / counts

    def effects(counts: Array, means: Array, filler: int = 0) -> Array:
        def margin(nodes: Sequence[Name]) -> Table:
            axes = [v for v in sizes if v in nodes and v != y]
            require_fits(math.prod(shape := [len(counts), *map(sizes.__getitem__, axes)]))
            at = np.indices(counts.shape)[0], *(sample[v].values[first] for v in axes)
            places = np.ravel_multi_index(at, shape).ravel()
            parts = [counts * (1 - means), counts * means] if y in nodes else [counts]
            sums = [np.bincount(places, p.ravel(), math.prod(shape)).reshape(shape) for p in parts]
            return Table((_DRAW, *axes, y), np.stack(sums, -1)).at({} if y in nodes else {y: 0})

        def quotient(above: Table, below: Table) -> Table:
            axes = tuple(dict.fromkeys(above.axes + below.axes))
            top, bottom = np.broadcast_arrays(above.along(axes), below.along(axes))
            # `filler` seeds what is put for 0 / 0, to show whether that matters.
            filled = np.broadcast_to(np.random.default_rng(filler).random(top.shape[1:]), top.shape)
            return Table(axes, np.divide(top, bottom, filled.copy(), where=bottom != 0))

        table = evaluated(formula, margin, quotient, lambda f, kept, _: contract(f, [_DRAW, *kept]))
        high, low = (table.at({**x, y: 1}).values for x in (contrast.treated, contrast.control))
        return np.asarray(high - low)

    estimate, other = (effects(counts[None], means[None], filler).item() for filler in (0, 1))
    if abs(estimate - other) > 1e-12 or sample.rows - len(counts) < MIN_FREE_ROWS:
        raise NotEstimable(
            f"too few rows: the formula needs strata of {spell_list(c.name for c in others)} that "
            "are empty, or nearly; merge rare categories, or collect more data"
        )
    # A small cell's own spread is often zero by chance, so each borrows one row's worth from the
    # pool. For an event, each arm also gets about one more case (Agresti and Caffo 2000).
    squares = np.bincount(cell, (values - means[cell]) ** 2)
    squares += squares.sum() / (sample.rows - len(counts)) + is_event * 2 / len(counts)
    groups = independent_groups(sample, contrast.x[0], contrast.y)
    count = 0 if groups is None else groups.max() + 1

    def by_rows(draws: int) -> Array:  # unlike rows drawn again, weights never empty a stratum
        shape = draws, len(counts)
        noise = rng.standard_normal(shape) if is_event else rng.standard_t(counts + 2, shape)
        return effects(rng.standard_gamma(counts, shape), means + noise * np.sqrt(squares) / counts)

    def by_groups(draws: int) -> Array:
        weights = rng.exponential(size=(draws, count))
        rows, sums = (weights @ sparse.coo_array((v, (groups, cell))) for v in (values**0, values))
        return effects(rows, sums / rows)

    def reach(draw: Callable[[int], Array]) -> float:
        step = max(1, _CHUNK_ENTRIES // max(math.prod(sizes.values()), count))
        draws = np.concatenate([draw(n) for n in np.diff([*range(0, DRAWS, step), DRAWS])])
        return float(np.quantile(abs(draws - estimate), level))

    margin = reach(by_rows)
    if count:  # few groups give too narrow a spread, and an uncertain one
        few = special.stdtrit(count - 1, (1 + level) / 2) / special.ndtri((1 + level) / 2)
        margin = max(margin, reach(by_groups) * few * math.sqrt((count + 1) / (count - 1)))
    most = 1 if is_event else math.inf
    low, high = max(estimate - margin, -most), min(estimate + margin, most)
    return estimate * scale, (low * scale, high * scale)
