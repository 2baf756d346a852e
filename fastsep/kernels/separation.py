"""The methods for separation and adjustment, which pair a climb with a sweep of lanes."""

from dataclasses import replace
from typing import cast

from fastsep.kernels.criteria import do_calculus, optimal
from fastsep.kernels.flow import cheapest
from fastsep.kernels.lanes import queries as lanes
from fastsep.kernels.lanes import two_step
from fastsep.kernels.local import bidirectional, separation, separators
from fastsep.kernels.local.rows import Search
from fastsep.kernels.method import CUTS, Method
from fastsep.kernels.questions import BACK_DOOR, CANONICAL, MINIMAL

_TEST, _SEARCH = two_step.in_two_steps(two_step.test), two_step.in_two_steps(two_step.minimal)
_SEPARATION = Method(
    separation.separation, lanes=lanes.separation, two_step=_TEST, weight=1.5, has_shortcuts=True
)
_ADJUSTS = Method(separation.adjustment, lanes=lanes.adjustment, two_step=_TEST, weight=1.5)
_MINIMAL = Method(
    separators.minimal,
    MINIMAL,
    lanes=lanes.search,
    two_step=_SEARCH,
    weight=3.0,
    finds_empty_sets=True,
)
_CANONICAL = Method(separators.canonical, CANONICAL, lanes=lanes.search, weight=3.0)
_MINIMUM = Method(cast(Search, cheapest.minimum), flows=True)


def _by_effect(method: Method) -> dict[str, Method]:
    return {effect: replace(method, cut=cut) for effect, cut in CUTS.items()}


IS_SEPARATED = replace(
    _SEPARATION, by_component=replace(_SEPARATION, local=bidirectional.separation_by_component)
)
IS_MINIMAL = Method(separators.is_minimal, lanes=lanes.is_minimal, weight=2.0)
SEPARATOR = {"minimal": _MINIMAL, "minimum": _MINIMUM}
# The preconditions of its cut are all that it tests.
IS_AMENABLE = Method(separation.always, cut=CUTS["total"], weight=1.0)
ADJUSTS = _by_effect(_ADJUSTS)
IS_BACK_DOOR = {"pearl": replace(_ADJUSTS, cut=BACK_DOOR), **do_calculus.LAURITZEN}
ADJUSTMENT_SET = {
    "minimal": _by_effect(replace(_MINIMAL, weight=2.5)),
    "canonical": _by_effect(_CANONICAL),
    "minimum": _by_effect(_MINIMUM),
    "optimal": optimal.OPTIMAL_SET,
}
