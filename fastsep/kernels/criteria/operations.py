"""All that a criterion can do. Each operation is compiled for whichever runner it is given.

`sets` are bits of `flags.py`, and in conditions also those of `rules.py`. `nodes` is one of the
columns of `q`. The set FOUND is the answer: once in it, a node must stay there.
"""

from typing import Any, TypeAlias

from fastsep.kernels.criteria import by_lanes, by_row, by_sweeps
from fastsep.kernels.criteria.by_lanes import LaneRunner
from fastsep.kernels.criteria.by_row import RowRunner
from fastsep.kernels.criteria.rules import Rules, Where
from fastsep.kernels.questions import Question, Questions, SetColumn
from fastsep.kernels.runtime.jit import either, step
from fastsep.kernels.runtime.span import Span

Runner: TypeAlias = RowRunner | LaneRunner
Rows: TypeAlias = Question | Questions
Nodes: TypeAlias = Span | SetColumn
Condition: TypeAlias = Any  # a bool, or a word with a bit for each lane


@either(by_row.mark, by_lanes.mark)
def mark(r: Runner, nodes: Nodes, sets: int) -> None:
    """Put the nodes of a column in some sets."""


@either(by_row.add, by_lanes.add)
def add(r: Runner, where: Where, sets: int) -> None:
    """Put the nodes described in some sets.

    It passes over the whole graph unless `where.inside` has only flags or only states.
    """


@either(by_row.remove, by_lanes.remove)
def remove(r: Runner, where: Where, sets: int) -> None:
    """Take the nodes described out of some sets."""


@either(by_row.forget, by_lanes.forget)
def forget(r: Runner, sets: int) -> None:
    """Empty some sets."""


@either(by_row.any_of, by_lanes.any_of)
def any_of(r: Runner, nodes: Nodes, sets: int) -> Condition:
    """Whether any node of a column is in any of the sets."""


@either(by_row.any_node, by_lanes.any_node)
def any_node(r: Runner, where: Where) -> Condition:
    """Whether there is any node of those described."""


@either(by_row.lowest_rank, by_lanes.lowest_rank)
def lowest_rank(r: Runner, where: Where) -> int:  # type: ignore[empty-body]
    """The first of the nodes described, in any of the runner's rows; or the number of nodes."""


@either(by_row.reject, by_lanes.reject)
def reject(r: Runner, condition: Condition) -> None:
    """Answer no where the condition holds. Later operations cost those rows next to nothing."""


@either(by_row.label, by_lanes.label)
def label(r: Runner, condition: Condition, value: int) -> None:
    """Give the answer a label, from 1 to 255, where the condition holds. It starts as 0."""


@either(by_row.start_at, by_sweeps.start_at)
def start_at(r: Runner, nodes: Nodes) -> None:
    """Forget the last search, and make the nodes of a column the sources of the next."""


@either(by_row.start_in, by_sweeps.start_in)
def start_in(r: Runner, where: Where) -> None:
    """`start_at` the nodes described, which may be by their states in the last search."""


@either(by_row.follow, by_sweeps.follow)
def follow(r: Runner, rules: Rules, floor: int) -> Condition:
    """Search from the sources, up to no parent ranked before `floor`. Whether it met a goal."""


@step
def search(r: Runner, rules: Rules, nodes: Nodes) -> Condition:
    """`follow` the rules from the nodes of a column."""
    start_at(r, nodes)
    return follow(r, rules, 0)


@step
def search_from(r: Runner, rules: Rules, where: Where) -> Condition:
    """`follow` the rules from the nodes described."""
    start_in(r, where)
    return follow(r, rules, 0)
