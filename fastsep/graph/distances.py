"""The distances between a graph and one guess or many: matching their nodes, and each metric."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from fastsep.algorithms import drawn
from fastsep.answers.distance import Distance, EdgeLists, each_graph
from fastsep.backend.job import Job
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.core.arrays import Int32s, Int64s
from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.members import Members
from fastsep.core.names import Names, show
from fastsep.core.sets import NodeSets
from fastsep.core.structure import EDGE_TYPES, UNCHECKED, Structure
from fastsep.graph import seam
from fastsep.graph.learned import Truth
from fastsep.graph.paired import Run, in_runs, require_paired, with_implied_kinds
from fastsep.graph.stacking import of_structures

Guess = Structure | Members
# The most nodes that the separators of one batch could have, which bounds its memory.
_SEPARATOR_NODES = 1 << 24
_LEAST_ROWS, _MOST_ROWS = 512, 1 << 16


def distance(job: Job) -> Distance:
    """See `fastsep.distance`."""
    guess, metric = job.request.other_graph, job.request.options["metric"]
    assert guess is not None
    if job.members is not None:
        return _in_pairs(job, job.members, guess)
    measures = {"shd": _shd, "class_shd": _shd_of_forms, "separation": _separation}
    counts, pairs = measures.get(metric, _aid)(job, guess)
    return Distance(counts if isinstance(guess, Members) else int(counts[0]), pairs)


def _in_pairs(job: Job, truths: Members, guesses: Guess) -> Distance:
    if not isinstance(guesses, Members):
        raise InvalidQuery("an ensemble of truths needs an ensemble with a guess for each")
    require_paired(truths, guesses)
    for mark in {"latent", "selected"} & truths.marks.keys():
        marked = truths.marks[mark]
        if marked != marked.take(np.zeros(len(truths), np.int64)):
            raise UnsupportedQuery(
                "the truths must hide the same nodes, so that they have one `pairs`"
            )

    # The first pair, asked alone, checks the treatments and outcomes against the hidden nodes.
    metric, first = job.request.options["metric"], job.on(truths.structure(0))
    with _about(guesses, 0):
        request = replace(job.request, other_graph=guesses.structure(0))
        pairs = first.engine.answer(request, job.threads, job.control).pairs
    if metric in ("shd", "class_shd"):
        return Distance(_differing_pairs_of_each(job, truths, guesses), pairs)
    measure = _separation if metric == "separation" else _aid
    return Distance(*measure(first, guesses, truths))


def _chosen(job: Job, everything: Int32s) -> tuple[Int32s, Int32s, int]:
    """The treatments, the outcomes, and how many nodes are both."""
    x, y = (np.unique(at) if len(at := job.nodes(column)) else everything for column in "xy")
    both = len(x) if x is y else len(np.intersect1d(x, y, assume_unique=True))
    return x, y, both


def _places(names: Names, among: Names) -> Int32s | None:
    """Where each name is among the others, or -1. None if all are where they were."""
    if names.nodes == among.nodes:
        return None
    return np.array(
        [-1 if (v := among.find(name)) is None else v for name in names.nodes], np.int32
    )


def _observed_nodes(graph: Structure) -> Int32s:
    return np.setdiff1d(np.arange(len(graph.names), dtype=np.int32), graph.hidden)


def _kinds(guess: Guess) -> set[str]:
    return {guess.kind} if isinstance(guess, Structure) else set(guess.kinds)


def _with_implied_kinds(job: Job, guess: Guess, truths: Members | None) -> Guess:
    """The guess, in which each unchecked graph has the kind that its marks imply, if one fits."""
    if UNCHECKED not in _kinds(guess):
        return guess
    if isinstance(guess, Structure):
        return Truth(job.graph).interpret(guess).valid or guess
    return with_implied_kinds(truths or of_structures([job.graph]), guess, job.control)


@contextmanager
def _about(guess: Guess, member: int) -> Iterator[None]:
    try:
        yield
    except (InvalidQuery, UnsupportedQuery) as error:
        which = f"member {member}" if isinstance(guess, Members) else "the guess"
        raise type(error)(f"{which}: {error}") from None


def _aid(job: Job, guess: Guess, truths: Members | None = None) -> tuple[Int64s, int]:
    """Against the job's graph, or in pairs against `truths`, which hide the same nodes as that."""
    truth = job.graph
    _require_no_latent(job, truth)
    guess = _with_implied_kinds(job, guess, truths)
    if not _are_all_gradable(guess):
        for member, graph in enumerate(each_graph(guess)):
            with _about(guess, member):
                job.request.query.require_support(graph, job.request.options)
                _require_no_latent(job, graph)
    if not drawn.have_same_nodes(truth.names, guess.names):
        drawn.require_same_nodes(truth, next(each_graph(guess)))
    place = _places(guess.names, truth.names)
    arrows, lines = (EdgeLists.of(guess, edge_type).moved(place) for edge_type in ("->", "--"))
    x, y, both = _chosen(job, np.arange(len(truth.names), dtype=np.int32))
    return seam.engine.false_claims(job, truths, arrows, lines, x, y), len(x) * len(y) - both


def _are_all_gradable(guess: Guess) -> bool:
    is_marked = any(len(guess.marks.get(mark, ())) for mark in ("latent", "selected"))
    return _kinds(guess) <= {"dag", "cpdag"} and not is_marked


def _require_no_latent(job: Job, graph: Structure) -> None:
    if len(latent := graph.marks["latent"]):
        raise UnsupportedQuery(
            f"{job.request.options['metric']} takes no graph with latent nodes, such as "
            f"{show(graph.names.nodes[latent[0]])}, since its sets could hold them"
        )


def _shd(job: Job, guess: Guess) -> tuple[Int64s, int]:
    names = job.graph.names
    if not drawn.have_same_nodes(names, guess.names):
        return _shd_of_forms(job, guess)
    x, y, both = _chosen(job, np.arange(len(names), dtype=np.int32))
    hamming = drawn.Hamming(len(names), _edge_lists(job.graph, names), x, y)
    runs = [guess] if isinstance(guess, Structure) else map(guess.take, guess.runs())
    counts = []
    for run in runs:
        job.control.check()
        counts.append(hamming.distances(_edge_lists(run, names)))
    return np.concatenate(counts), _unordered_pairs(x, y, both)


def _shd_of_forms(job: Job, guess: Guess) -> tuple[Int64s, int]:
    """The distance on the observed nodes, between the forms that each guess is compared in."""
    x, y, both = _chosen(job, _observed_nodes(job.graph))
    if isinstance(guess, Members):
        counts = _differing_pairs_of_each(job, of_structures([job.graph]), guess)
    else:
        with _about(guess, 0):
            drawn.require_same_nodes(job.graph, guess)
            counts = _differing_pairs(job, Run(Truth(job.graph), guess, 1, job.graph.names))
    return counts, _unordered_pairs(x, y, both)


def _differing_pairs_of_each(job: Job, truths: Members, guesses: Members) -> Int64s:
    counts = np.zeros(len(guesses), np.int64)
    for pairs, differing in in_runs(truths, guesses, partial(_differing_pairs, job)):
        counts[pairs] = differing
    return counts


def _differing_pairs(job: Job, run: Run) -> Int64s:
    job.control.check()
    if job.request.options["metric"] == "shd":
        forms = run.true.drawings(run.learned)
    else:
        forms = run.true.classes(run.true.interpret(run.learned))
    x, y, _ = _chosen(job, np.arange(len(run.nodes), dtype=np.int32))
    return run.tally(forms, drawn.chosen_pairs(len(run.nodes), x, y)).differing_pairs


def _edge_lists(graphs: Guess, names: Names) -> list[EdgeLists]:
    """The edges of each type, on the positions of `names`."""
    place = _places(graphs.names, names)
    return [EdgeLists.of(graphs, edge_type).moved(place) for edge_type in EDGE_TYPES]


def _unordered_pairs(x: Int32s, y: Int32s, both: int) -> int:
    return len(x) * len(y) - both * (both + 1) // 2


def _separation(job: Job, guess: Guess, truths: Members | None = None) -> tuple[Int64s, int]:
    """Against the job's graph, or in pairs against `truths`, which hide the same nodes as that."""
    guess = _with_implied_kinds(job, guess, truths)
    guesses = guess if isinstance(guess, Members) else of_structures([guess])
    for member in _unlike_members(guesses):
        with _about(guess, member):
            job.request.query.require_support(guesses.structure(member), job.request.options)
            drawn.require_same_nodes(job.graph, guesses.structure(member))
    x, y, both = _chosen(job, _observed_nodes(job.graph))
    counts = [
        _false_separators(job, truths and truths.take(run), guesses.take(run), x, y)
        for run in guesses.runs()
    ]
    return np.concatenate(counts), len(x) * len(y) - both


def _unlike_members(members: Members) -> list[int]:
    """The first member of each group, and the first that hides other nodes than member 0."""
    is_hidden = np.zeros((len(members), len(members.names)), np.bool_)
    for mark in {"latent", "selected"} & members.marks.keys():
        marked = members.marks[mark]
        is_hidden[np.arange(len(members)).repeat(marked.sizes), marked.indices] = True
    first_odd = int((is_hidden != is_hidden[0]).any(axis=1).argmax())
    return sorted({first_odd, *(int(group[0]) for group in members.groups)})


def _false_separators(
    job: Job, truths: Members | None, guesses: Members, xs: Int32s, ys: Int32s
) -> Int64s:
    """For each guess, how many of the separators that it gives do not separate in the truth."""
    there, here = _places(job.graph.names, guesses.names), _places(guesses.names, job.graph.names)
    guessed = seam.engine.EnsembleEngine(guesses)
    true = seam.engine.EnsembleEngine(truths) if truths else job.engine

    def column(nodes: Int32s, place: Int32s | None, offsets: Int64s | None = None) -> NodeSets:
        return NodeSets.adopt(nodes if place is None else place[nodes], offsets)

    shape = len(guesses), len(xs), len(ys)
    wrong, rows = np.zeros(len(guesses), np.int64), math.prod(shape)
    step = min(max(_SEPARATOR_NODES // max(len(guesses.names), 1), _LEAST_ROWS), _MOST_ROWS)
    for first in range(0, rows, step):
        member, i, j = np.unravel_index(np.arange(first, min(first + step, rows)), shape)
        differ = xs[i] != ys[j]
        member, x, y = member[differ], xs[i[differ]], ys[j[differ]]
        ends = {"x": column(x, there), "y": column(y, there)}
        search = replace(Request.of(QUERIES["find_separator"], len(x), ends, {}), member=member)
        found = guessed.answer(search, job.threads, job.control)
        given = column(found.sets.indices, here, found.sets.offsets)
        columns = {"x": column(x, None), "y": column(y, None), "given": given}
        test = Request.of(QUERIES["is_separated"], len(x), columns, {})
        holds = true.answer(
            replace(test, member=member) if truths else test, job.threads, job.control
        )
        wrong += np.bincount(member[found.found & ~holds], minlength=len(guesses))
    return wrong
