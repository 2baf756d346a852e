"""Scoring many learned graphs at once, each against its own truth or all against one.

Pairs that are compared in the same way go through as two unions, so the code for one pair of graphs
serves them all. Unchecked graphs are first sorted into the valid classes and the rest. A pair goes
alone if it takes more than that to know how it is compared, as it does for a chain graph.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from fastsep.algorithms.drawn import require_same_nodes
from fastsep.algorithms.pairs import Tally, side_by_side, tally
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.control import Control
from fastsep.core.edges import Ends
from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.members import RUN_SIZE, Members
from fastsep.core.names import Names
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.graph import seam
from fastsep.graph.learned import Forms, Truth
from fastsep.graph.stacking import kinds_in

T = TypeVar("T")

# In these kinds, the form in which a graph is compared depends only on its types of edge and mark.
_CLASSES_OF_DAGS = ("dag", "cpdag", "mpdag")
_WITHOUT_LINES = ("admg", "mag", "pag")  # as long as it has no `--` edge


class Run(NamedTuple):
    """Some pairs as two graphs: the unions of their true and of their learned graphs.

    In a union, node p of `nodes` is named `i * len(nodes) + p` in pair i. One pair keeps its names.
    """

    true: Truth
    learned: Structure
    pairs: int
    nodes: Names  # those of the truths, and then any that only the learned graphs have

    def tally(self, forms: Forms, is_counted: Callable[[Ends], Bools] | None = None) -> Tally:
        """For each pair. `is_counted` may leave out pairs of nodes, by their places in `nodes`."""
        names = forms.true.names.nodes
        numbers = np.array(self.nodes.positions(names) if self.pairs == 1 else names, np.int64)
        owner, place = np.divmod(numbers, max(len(self.nodes), 1))
        learned = forms.learned.in_order_of(forms.true.names)
        assert learned is not None
        (u, v), old, new = side_by_side(forms.true, learned)
        if is_counted:
            kept = is_counted((place[u], place[v]))
            u, old, new = u[kept], old[kept], new[kept]
        return tally(old, new, owner[u], self.pairs)


def in_runs(
    truths: Members, results: Members, work: Callable[[Run], T]
) -> Iterator[tuple[Int64s, T]]:
    """The numbers of some pairs, and the `work` on them. A side of one member is in all pairs."""
    count = max(len(truths), len(results))
    of_truth, of_result = (np.arange(count) % len(side) for side in (truths, results))
    nodes = Names(dict.fromkeys((*truths.names.nodes, *results.names.nodes)))

    @lru_cache(1)  # one truth for all pairs then makes its class once
    def truth_of(members: tuple[int, ...]) -> Truth:
        return Truth(_union(truths.take(np.array(members)), nodes))

    def work_on(pairs: Int64s) -> T:
        true = truth_of(tuple(of_truth[pairs].tolist()))
        learned = _union(results.take(of_result[pairs]), nodes)
        try:
            require_same_nodes(true.drawn, learned)
            return work(Run(true, learned, len(pairs), nodes))
        except (InvalidQuery, UnsupportedQuery) as error:
            if len(pairs) > 1:  # the first pair that fails alone names itself and its nodes
                for pair in pairs.reshape(-1, 1):
                    work_on(pair)
            raise type(error)(f"member {pairs[0]}: {error}") from None

    return ((pairs, work_on(pairs)) for pairs in _runs(truths, of_truth, results, of_result))


def with_implied_kinds(truths: Members, results: Members, control: Control) -> Members:
    """The results, in which each unchecked one has the kind that its marks imply, if one fits."""
    of_result = np.arange(len(results))
    of_truth = of_result % len(truths)
    runs = list(_runs(truths, of_truth, results, of_result))
    unions, kinds = [], []
    for pairs in runs:
        control.check()
        drawn = results.take(pairs).union()
        truth = Truth(truths.structure(of_truth[pairs[0]]))  # the others of the run are like it
        unions.append(truth.interpret(drawn).valid or drawn)
        kinds += kinds_in(unions[-1], len(pairs), was_unfinished=drawn.kind == UNCHECKED)
    return Members.of_unions(results.names, unions, kinds).take(np.argsort(np.concatenate(runs)))


def require_paired(truths: Members, results: Members) -> None:
    """Refuse two ensembles of different lengths."""
    if len(truths) != len(results):
        raise InvalidQuery(
            f"two ensembles are compared in pairs, but there are {len(truths):,} true graphs and "
            f"{len(results):,} learned ones"
        )


def _runs(
    truths: Members, of_truth: Int64s, results: Members, of_result: Int64s
) -> Iterator[Int64s]:
    """The pairs, in runs that are compared in the same way."""
    (true_form, is_truth_regular), (form, is_regular) = _forms(truths), _forms(results)
    keys = true_form[of_truth] << 32 | form[of_result]
    size = truths.size // len(truths) + results.size // len(results)
    for key in np.unique(keys):
        pairs = np.flatnonzero(keys == key)
        truth, result = of_truth[pairs[0]], of_result[pairs[0]]
        # Beside fully observed DAGs, only one kind is tried for an unchecked result.
        has_one_reading = (
            results.kind_of(result) == UNCHECKED
            and Truth(truths.structure(truth)).is_of_observed_dags
        )
        may_join = is_truth_regular[truth] and (is_regular[result] or has_one_reading)
        step = max(1, RUN_SIZE // size) if may_join else 1
        yield from (pairs[at : at + step] for at in range(0, len(pairs), step))


def _forms(members: Members) -> tuple[Int64s, Bools]:
    """A number for what each member is like, and whether that settles how it is compared.

    Members are alike in their kind, their types of edge and mark, and in being a valid class.
    """
    kinds = np.array(members.kinds)[members.kind_index]
    is_unchecked, has_circles = kinds == UNCHECKED, _have_edges(members, "o->", "o-o", "--o")
    is_pdag = _holds_of(members, is_unchecked & ~has_circles, seam.engine.are_pdags)
    is_pag = _holds_of(members, is_unchecked & has_circles, seam.engine.are_pags)
    form = 2 * members.kind_index.astype(np.int64) + (is_pdag | is_pag)
    for column in (*(sources for sources, _ in members.edges.values()), *members.marks.values()):
        form = 2 * form + (column.sizes > 0)
    is_regular = np.isin(kinds, _WITHOUT_LINES) & ~_have_edges(members, "--")
    return form, is_regular | np.isin(kinds, _CLASSES_OF_DAGS) | is_pdag | has_circles


def _have_edges(members: Members, *edge_types: str) -> Bools:
    found = np.zeros(len(members), np.bool_)
    for edge_type in members.edges.keys() & edge_types:
        found |= members.edges[edge_type][0].sizes > 0
    return found


def _holds_of(members: Members, is_asked: Bools, test: Callable[[Structure, int], Bools]) -> Bools:
    """A test of the members of a union, for those that are asked. It is false of the others."""
    holds, asked = np.zeros(len(members), np.bool_), np.flatnonzero(is_asked)
    for run in members.take(asked).runs() if len(asked) else ():
        holds[asked[run]] = test(members.take(asked[run]).union(), len(asked[run]))
    return holds


def _union(members: Members, nodes: Names) -> Structure:
    if len(members) == 1:
        return members.structure(0)
    union = members.union()
    if members.names.nodes == nodes.nodes:
        return union
    places = np.array(nodes.positions(members.names.nodes), np.int64)
    names = np.arange(len(members))[:, None] * len(nodes) + places
    return replace(union, names=Names(names.ravel().tolist()))
