"""Whole runs of learners: fastsep's beside andrey's, and causal-learn's PC with each oracle."""

import importlib
import math
import os
import warnings
from collections.abc import Iterator
from itertools import combinations
from statistics import NormalDist
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import fastsep as fs
from benchmarks.networks import Network, Unavailable
from benchmarks.resources import peak_gigabytes
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import REPEATS, Child, timed, typical

_TIMEOUTS = 30  # a run asks tens of thousands of questions, and is repeated
_ROWS = 2000
_ALPHA = 0.01
_TERCILES = -0.43, 0.43  # of a standard normal variable
_IN_ANDREY = {"FisherZ": "fisherz", "GSquared": "gsq"}
_MAY_DIFFER = 0.05


def causal_learn(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        if len(network.latent) or len(network.bidirected):
            raise Unavailable("PC needs a DAG with no latent node")
        child = Child()
        try:
            ours, theirs = child.call(_TIMEOUTS * run.timeout, _race, network)
        finally:
            child.close()
        yield {"fastsep": ours, "built-in": theirs, "gain": theirs / ours}

    return run.each_graph(["insurance", "alarm"], measure)


def _race(network: Network) -> tuple[float, float]:
    """The median seconds with each oracle. They take turns, so a busy spell slows both."""
    try:
        import networkx
        from causallearn.search.ConstraintBased.PC import pc
    except ModuleNotFoundError:
        raise Unavailable("causal-learn is not installed") from None

    truth, true_dag = network.graph(), networkx.DiGraph()
    true_dag.add_nodes_from(range(network.n))
    true_dag.add_edges_from(network.directed.tolist())
    blank, names = np.zeros((network.n, network.n)), list(map(str, truth.nodes))

    def with_fastsep() -> Any:
        return pc(**fs.Oracle(truth).for_pc(), show_progress=False)

    def with_its_own() -> Any:
        return pc(
            blank, 0.05, "d_separation", true_dag=true_dag, node_names=names, show_progress=False
        )

    with_fastsep()  # loads the compiled search
    turns = [[timed(learn) for learn in (with_fastsep, with_its_own)] for _ in range(REPEATS)]
    (_, ours), (_, theirs) = turns[0]
    if not (np.array_equal(ours.G.graph, theirs.G.graph) and fs.compare(truth, ours).equivalent):
        raise Disagreement(f"causal-learn's PC does not find the CPDAG of {network.name} both ways")
    medians = np.median([[seconds for seconds, _ in turn] for turn in turns], axis=0)
    return float(medians[0]), float(medians[1])


def learning(run: Run) -> Iterator[Record]:
    """From an array to a graph, so the correlations and the orientation count too."""
    cases = [
        *(("pc", "FisherZ", n) for n in run.sized([100, 500, 1000], tiny=[12])),
        *(("fci", "FisherZ", n) for n in run.sized([100, 500], tiny=[12])),
        *(("pc", "GSquared", n) for n in run.sized([40, 100, 300], tiny=[12])),
    ]
    child = Child()
    try:
        for learner, test, n in cases:
            case = {"learner": learner, "test": test, "variables": n}
            try:
                timeout = _TIMEOUTS * run.timeout
                yield case | child.call(timeout, _race_andrey, learner, test, n, run.seed)
            except Unavailable as reason:
                yield case | {"note": str(reason)}
    finally:
        child.close()


def _race_andrey(learner: str, test: str, n: int, seed: int) -> Record:
    os.environ["ANDREY_NUM_WORKERS"] = "1"
    try:
        andrey = importlib.import_module("andrey")
    except ModuleNotFoundError:
        raise Unavailable("andrey-core is not installed") from None
    _, data = _linear_data(n, seed)
    if test == "GSquared":
        data = np.digitize(data / data.std(axis=0), _TERCILES)

    def with_fastsep() -> Any:
        return getattr(fs, learner)(getattr(fs, test)(data, _ALPHA), threads=1)

    def with_andrey() -> Any:
        return getattr(andrey, learner)(data, alpha=_ALPHA, indep_test=_IN_ANDREY[test])

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours, learned = typical(with_fastsep)
        theirs, result = typical(with_andrey)
    our_pairs = _pairs(learned.graph)
    their_pairs = set(map(frozenset, np.argwhere(result.structure.to_numpy()).tolist()))
    shared = len(our_pairs & their_pairs) / max(len(our_pairs | their_pairs), 1)
    # FCI's second stages try other sets, and andrey gives a verdict on any table, however sparse.
    must_be_equal = learner == "pc" and not learned.skipped
    may_differ = 0 if must_be_equal else math.ceil(_MAY_DIFFER * len(their_pairs))
    if len(our_pairs ^ their_pairs) > may_differ:
        raise Disagreement(f"{learner} with {test} shares {shared:.1%} of its edges with andrey's")
    return {
        "tests": learned.tests,
        "fastsep": 1e3 * ours,
        "andrey": 1e3 * theirs,
        "gain": theirs / ours,
        "edges shared": shared,
    }


def learning_at_scale(run: Run) -> Iterator[Record]:
    """Each learner has a process of its own, so that the peak of memory is its own."""
    n = run.sized(5000, tiny=30)
    for learner in ("pc", "fci"):
        child = Child()
        case = {"learner": learner, "variables": n}
        try:
            yield case | child.call(_TIMEOUTS * run.timeout, _learn_large, learner, n, run.seed)
        except Unavailable as reason:
            yield case | {"note": str(reason)}
        finally:
            child.close()


def _learn_large(learner: str, n: int, seed: int) -> Record:
    truth, data = _linear_data(n, seed)
    learn = getattr(fs, learner)
    learn(fs.FisherZ(_linear_data(30, seed)[1]))  # loads the kernels
    with threadpool_limits(1):
        seconds, learned = timed(lambda: learn(fs.FisherZ(data, _ALPHA), threads=1))
    peak = peak_gigabytes()
    found, true = _pairs(learned.graph), _pairs(truth)
    # No peer finishes soon enough, so regressions on the rows check a sample of the verdicts.
    for v in range(0, n, n // 30):
        for x, y in combinations(sorted({v, *truth.neighbours(v)}), 2):
            is_edge = frozenset((x, y)) in found
            if _is_independent(data, x, y, learned.separators.get((x, y), ())) == is_edge:
                raise Disagreement(f"a regression disputes {learner}'s verdict on {x} and {y}")
    return {
        "tests": learned.tests,
        "seconds": seconds,
        "peak, GB": peak,
        "precision": len(found & true) / len(found),
        "recall": len(found & true) / len(true),
    }


def _is_independent(data: Any, x: Any, y: Any, given: Any) -> bool:
    design = np.column_stack([np.ones(len(data)), data[:, list(given)]])
    residuals = data[:, [x, y]] - design @ np.linalg.lstsq(design, data[:, [x, y]])[0]
    z = np.arctanh(np.corrcoef(residuals.T)[0, 1]) * np.sqrt(len(data) - len(given) - 3)
    return bool(2 * NormalDist().cdf(-abs(z)) > _ALPHA)


def _linear_data(n: int, seed: int) -> tuple[fs.Graph, Any]:
    """A random DAG with two edges a node, and normal data from it."""
    truth = fs.random_dags(1, n, seed=seed)[0]
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(_ROWS, n))
    for v in truth.topological_order():
        parents = sorted(truth.parents(v))
        weights = rng.uniform(0.3, 0.8, len(parents)) * rng.choice([-1, 1], len(parents))
        data[:, int(v)] += data[:, list(map(int, parents))] @ weights
    return truth, data


def _pairs(graph: fs.Graph) -> set[frozenset[Any]]:
    return {frozenset((u, v)) for u, _, v in graph.edges()}
