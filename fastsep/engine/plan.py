"""Which kernels answer a query, and the settings by which the engine chooses between them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, cast

from fastsep import catalog
from fastsep.kernels import questions
from fastsep.kernels.criteria import closures, frontdoor, instruments, optimal, sequential
from fastsep.kernels.criteria import do_calculus as rules
from fastsep.kernels.lanes import queries as lanes
from fastsep.kernels.lanes.rows import Sweep
from fastsep.kernels.local import bidirectional, flow, separation, separators
from fastsep.kernels.local.rows import Search


@dataclass(frozen=True)
class Plan:
    """How to answer, which never changes what is answered. Tests use it to force each path."""

    path: Literal["auto", "local", "lanes"] = "auto"
    lanes: int | None = None  # 512 or 64; by default the widest that fits the memory budget
    max_sweeps: int = 128
    shortcuts: bool = True
    slice_rows: int | None = None


@dataclass(frozen=True)
class Method:
    """The two ways to answer a query."""

    local: Search
    lanes: Sweep | None
    # What a block of lanes costs, in local visits for each node and edge that it sweeps.
    weight: float
    goal: int = 0
    cut: int = questions.NO_CUT
    descends: bool = False  # it sweeps the whole graph, not only ancestors
    has_shortcuts: bool = False  # it asks about plain separation
    flows: bool = False  # its scratch is a `FlowScratch`
    guarantee: "Method | None" = None  # what says whether its sets are proven optimal


def _row_by_row(search: Search, goal: int = 0, cut: int = questions.NO_CUT) -> Method:
    return Method(search, None, 512.0, goal, cut)


SEPARATION = Method(separation.separation, lanes.separation, 1.5, has_shortcuts=True)
SEPARATION_BY_COMPONENT = replace(SEPARATION, local=bidirectional.separation_by_component)
SEPARATOR = Method(separators.minimal, lanes.search, 3.0, questions.MINIMAL)
BLANKET = Method(closures.local_markov, None, 512.0, questions.BLANKET, descends=True)
SEPARATED = Method(closures.local_markov, None, 512.0, questions.SEPARATED, descends=True)

_WITHOUT_OPTIONS = {
    catalog.ANCESTORS: Method(closures.ancestors, lanes.ancestors, 0.5),
    catalog.ANTERIOR: Method(closures.ancestors, lanes.ancestors, 0.5),
    catalog.MARKOV_BLANKET: Method(closures.markov_blanket, None, 1.0),
    catalog.IS_AMENABLE: Method(separation.always, None, 1.0, 0, questions.TOTAL),
    catalog.DESCENDANTS: Method(closures.descendants, lanes.descendants, 0.5, descends=True),
    catalog.CONNECTED: Method(closures.connected, lanes.connected, 1.5, descends=True),
    catalog.IS_SEPARATED: SEPARATION,
    catalog.MINIMAL_SEPARATORS: SEPARATOR,
    catalog.IS_MINIMAL_SEPARATOR: Method(separators.is_minimal, lanes.is_minimal, 2.0),
    # These two have kernels of their own, and take only the checks from here.
    catalog.OPEN_PATHS: SEPARATION,
    catalog.IDENTIFY: SEPARATION,
    catalog.IS_FRONTDOOR_SET: _row_by_row(frontdoor.frontdoor, questions.TEST),
    catalog.IS_INSTRUMENT: _row_by_row(instruments.instrument, questions.TEST),
    catalog.INSTRUMENTS: _row_by_row(instruments.instrument, questions.MINIMAL),
    catalog.IS_SEQUENTIAL_BACKDOOR: _row_by_row(sequential.sequential, questions.TEST),
    catalog.FIND_SEQUENTIAL_BACKDOOR: _row_by_row(sequential.sequential, questions.MINIMAL),
}
_MINIMUM = replace(_row_by_row(cast(Search, flow.minimum)), flows=True)
_BY_ONE_OPTION = {
    catalog.FIND_SEPARATOR: {"minimal": SEPARATOR, "minimum": _MINIMUM},
    catalog.IS_BACKDOOR_SET: {
        "pearl": Method(separation.adjustment, lanes.adjustment, 1.5, 0, questions.BACK_DOOR),
        "lauritzen": _row_by_row(rules.do_calculus, rules.BD1 | rules.BD2),
        "BD1": _row_by_row(rules.do_calculus, rules.BD1),
        "BD2": _row_by_row(rules.do_calculus, rules.BD2),
    },
    catalog.FIND_FRONTDOOR_SET: {
        "minimal": _row_by_row(frontdoor.frontdoor, questions.MINIMAL),
        "maximal": _row_by_row(frontdoor.frontdoor, questions.MAXIMAL),
    },
    catalog.DO_RULE_APPLIES: {str(k): _row_by_row(rules.do_calculus, k) for k in (1, 2, 3)},
}
_CUTS = {"total": questions.TOTAL, "direct": questions.DIRECT}


def method_of(query: catalog.Query, options: Mapping[str, str]) -> Method:
    """The kernels for a query with its options settled."""
    if query in _WITHOUT_OPTIONS:
        return _WITHOUT_OPTIONS[query]
    if query in _BY_ONE_OPTION:
        (value,) = options.values()
        return _BY_ONE_OPTION[query][value]
    cut = _CUTS[options["effect"]]
    if query is catalog.FORBIDDEN_NODES:
        return _row_by_row(optimal.forbidden, 0, cut)
    if options.get("method") == "minimum":
        return replace(_MINIMUM, cut=cut)
    if options.get("method") == "optimal":
        proof = _row_by_row(optimal.optimal, questions.TEST, cut)
        return replace(proof, goal=questions.OPTIMAL, guarantee=proof)
    if query is catalog.IS_ADJUSTMENT_SET:
        return Method(separation.adjustment, lanes.adjustment, 1.5, 0, cut)
    if options.get("method") == "canonical":
        return Method(separators.canonical, lanes.search, 3.0, questions.CANONICAL, cut)
    return Method(separators.minimal, lanes.search, 3.5, questions.MINIMAL, cut)
