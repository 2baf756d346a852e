"""The public functions `pc` and `fci`."""

from __future__ import annotations

import warnings
from numbers import Integral

import numpy as np

from fastsep.core.errors import InvalidQuery
from fastsep.core.names import show
from fastsep.graph.knowledge import Knowledge
from fastsep.learners.independence.base import IndependenceTest, checked_tests, require_few_enough
from fastsep.learners.oracle import Oracle
from fastsep.learners.search.asking import Asker, Progress
from fastsep.learners.search.colliders import triples_for_fci, triples_for_pc, vote
from fastsep.learners.search.direct import search_directly
from fastsep.learners.search.orienting import Orienter, PagOrienter, PdagOrienter
from fastsep.learners.search.possible_dsep import search_possible_dsep
from fastsep.learners.search.result import Learned, Separators
from fastsep.learners.search.skeleton import Skeleton
from fastsep.queries.functions import checked_threads


def pc(
    tests: IndependenceTest,
    *,
    knowledge: Knowledge | None = None,
    max_given: int | None = None,
    threads: int | None = None,
    try_subsets: bool = False,
    progress: Progress | None = None,
) -> Learned:
    """The CPDAG that some tests of independence imply, if no common cause is hidden.

    This is PC-stable (Spirtes and Glymour 1991; Colombo and Maathuis 2014). The graph does not
    depend on the order of the nodes. `tests` is an `Oracle`, a `FisherZ`, a `GSquared` or an
    `OwnTest`. Where they contradict each other, the graph is unchecked, and `conflicts` says where.

    `knowledge` spares tests and orients edges, which can make the graph an MPDAG. No test has more
    than `max_given` nodes given. An oracle is asked for each pair's separator directly, unless
    `try_subsets` is set. `progress` is called with a line of text after each batch of tests.

    >>> import fastsep as fs
    >>> learned = pc(fs.Oracle(fs.Graph([("A", "C"), ("B", "C"), ("C", "D")])))
    >>> learned.graph.edges(), learned.separators["A", "D"]
    ([('A', '->', 'C'), ('C', '->', 'D'), ('B', '->', 'C')], frozenset({'C'}))
    """
    skeleton = _start(tests, knowledge, max_given, threads, progress)
    if isinstance(tests, Oracle) and not try_subsets:
        votes = search_directly(skeleton, tests, triples_for_pc)
    else:
        skeleton.run_levels()
        votes = vote(skeleton, triples_for_pc(skeleton.adjacent()))
    return _finish(skeleton, PdagOrienter(skeleton, votes))


def fci(
    tests: IndependenceTest,
    *,
    knowledge: Knowledge | None = None,
    max_given: int | None = None,
    threads: int | None = None,
    try_subsets: bool = False,
    progress: Progress | None = None,
) -> Learned:
    """The PAG that some tests of independence imply, with hidden causes and selection allowed.

    This is FCI (Spirtes, Glymour and Scheines 2000), with the complete rules (Zhang 2008). The
    arguments are those of `pc`, and the graph does not depend on the order of the nodes either.

    Knowledge that forbids `a -> b` puts an arrowhead at a, which says that a causes neither b nor
    the selection. A PAG with such further marks is usually no valid PAG, so `graph` is then
    unchecked even without a conflict. `equivalence_class` is the PAG that queries take.

    >>> import fastsep as fs
    >>> truth = fs.Graph([("A", "B"), ("U", "B"), ("U", "C"), ("D", "C")], latent="U")
    >>> fci(fs.Oracle(truth)).graph.edges()
    [('B', '<->', 'C'), ('A', 'o->', 'B'), ('D', 'o->', 'C')]
    """
    skeleton = _start(tests, knowledge, max_given, threads, progress)
    if isinstance(tests, Oracle) and not try_subsets:
        votes = search_directly(skeleton, tests, triples_for_fci)
    else:
        skeleton.run_levels()
        votes = vote(skeleton, triples_for_fci(skeleton.adjacent()))
        search_possible_dsep(skeleton, votes)
    return _finish(skeleton, PagOrienter(skeleton, votes))


def _start(
    tests: IndependenceTest,
    knowledge: Knowledge | None,
    max_given: int | None,
    threads: int | None,
    progress: Progress | None,
) -> Skeleton:
    require_few_enough(checked_tests(tests).names)
    if not isinstance(knowledge, Knowledge | None):
        raise InvalidQuery(f"knowledge must be a fastsep Knowledge, not {show(knowledge)}")
    if max_given is not None and not (isinstance(max_given, Integral) and max_given >= 0):
        raise InvalidQuery(f"max_given must be a whole number from 0, not {show(max_given)}")
    if progress is not None and not callable(progress):
        raise InvalidQuery(f"progress must be a function, such as print, not {show(progress)}")
    constraints = None if knowledge is None else knowledge.by_position(tests.names)
    return Skeleton(Asker(tests, checked_threads(threads), progress), constraints, max_given)


def _finish(skeleton: Skeleton, orienter: Orienter) -> Learned:
    asker = skeleton.asker
    equivalence_class, graph, conflicts = orienter.graphs()
    is_separated = ~(skeleton.adjacent() | skeleton.lacks_separator)
    np.fill_diagonal(is_separated, False)
    if resample := asker.tests.resample:
        resample.has_skipped |= asker.skipped > 0
        resample.is_cut_short |= skeleton.is_cut_short
    elif asker.skipped:
        warnings.warn(
            f"{asker.skipped:,} of {asker.made + asker.skipped:,} tests could not be made, so the "
            f"graph may have too many edges. The first: {asker.why_skipped}",
            stacklevel=3,
        )
    return Learned(
        graph=graph,
        equivalence_class=equivalence_class,
        separators=Separators(asker.tests.names, is_separated, skeleton.separators),
        conflicts=tuple(conflicts),
        tests=asker.made,
        skipped=asker.skipped,
        cut_short=skeleton.is_cut_short,
    )
