"""Windows of lagged graphs and whole runs of PCMCI+, beside tigramite's own oracle."""

import statistics
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

import fastsep as fs
from benchmarks.networks import Unavailable
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import REPEATS, Child, timed, typical

Links: TypeAlias = dict[int, list[tuple[int, int]]]
QUERIES = 100
# For PCMCI+: the variables, the links between them, and the longest lag.
SIZES = [(5, 5, 2), (10, 5, 3), (10, 10, 3), (20, 20, 3)]
_TIMEOUTS = 30  # a run of PCMCI+ asks thousands of questions, and is repeated


def random_links(rng: np.random.Generator, n: int, across: int, longest: int) -> Links:
    """Each variable depends on its own last value, and `across` links join random pairs."""
    links = {j: {(j, -1)} for j in range(n)}
    for _ in range(across):
        pair, lag = rng.choice(n, 2, replace=False).tolist(), int(rng.integers(longest + 1))
        i, j = pair if lag else sorted(pair)
        links[j].add((i, -lag))
    return {j: sorted(parents) for j, parents in links.items()}


def window(run: Run) -> Iterator[Record]:
    """tigramite lists paths, so its time explodes with the links. The window's does not."""
    n, longest = run.sized((100, 5), tiny=(6, 2))
    for across in run.sized((n // 10, n // 4, n, 3 * n), tiny=(2,)):
        rng = run.rng()
        links = random_links(rng, n, across, longest)
        seconds, g = typical(_window, links, longest)
        nodes = [(v, -lag) for v in range(n) for lag in range(1, longest + 1)]
        drawn = (rng.choice(len(nodes), 3, replace=False) for _ in range(QUERIES))
        rows = [([nodes[x]], [(int(rng.integers(n)), 0)], [nodes[v] for v in z]) for x, *z in drawn]
        record: Record = {"variables": n, "links": n + across, "window": seconds * 1e3}
        try:
            theirs, answers = _in_child(run.timeout, _ask_tigramite, links, rows)
        except Unavailable as reason:
            yield record | {"100 queries": str(reason)}
            continue
        test = fs.Oracle(g).for_tigramite()["cond_ind_test"]
        pairs = [(not test.get_measure(*row), it) for row, it in zip(rows, answers, strict=True)]
        # A past that is cut off can hide a path, but cannot make one.
        if (True, False) in pairs:
            raise Disagreement(f"tigramite connects what the window separates, in {links}")
        yield record | {
            "100 queries": theirs * 1e3,
            "it separates wrongly": pairs.count((False, True)),
        }


def pcmci(run: Run) -> Iterator[Record]:
    for n, across, longest in run.sized(SIZES, tiny=[(3, 2, 1)]):
        record: Record = {"variables": n, "links": n + across, "tau_max": longest}
        links = random_links(run.rng(), n, across, longest)
        try:
            ours, theirs, free = _in_child(_TIMEOUTS * run.timeout, _race, links, longest)
            times = {"fastsep": ours, "built-in": theirs, "gain": theirs / ours}
            yield record | times | {"PCMCI+ alone": free, "most gain": theirs / free}
        except Unavailable as reason:
            yield record | {"note": str(reason)}


def _in_child(timeout: float, function: Any, *arguments: Any) -> Any:
    child = Child(_import_tigramite)
    try:
        return child.call(timeout, function, *arguments)
    finally:
        child.close()


def _import_tigramite() -> None:
    """It takes seconds, which are no part of a time-out."""
    with suppress(Unavailable):
        _built_in({0: []})


def _window(links: Links, p: int) -> fs.Graph:
    return fs.LaggedGraph.from_tigramite(links).window(p)


def _built_in(links: Links, tau_max: int | None = None) -> Any:
    try:
        from tigramite.independence_tests.oracle_conditional_independence import OracleCI
    except ModuleNotFoundError:
        raise Unavailable("tigramite is not installed") from None
    return OracleCI(links, tau_max=tau_max)


def _ask_tigramite(links: Links, rows: list[Any]) -> tuple[float, list[bool]]:
    oracle = _built_in(links)
    return timed(lambda: [not oracle.run_test(*row)[0] for row in rows])


def _race(links: Links, tau_max: int) -> list[float]:
    """The median seconds with each oracle, its making included, and with answers that are free."""
    truth = _built_in(links, tau_max).graph
    from tigramite.pcmci import PCMCI

    def keywords() -> dict[str, Any]:
        return fs.Oracle(_window(links, 2 * tau_max)).for_tigramite()

    def with_fastsep() -> Any:
        return PCMCI(**keywords()).run_pcmciplus(tau_max=tau_max)["graph"]

    def with_its_own() -> Any:
        return PCMCI(blank, _built_in(links)).run_pcmciplus(tau_max=tau_max)["graph"]

    def with_a_replay() -> Any:
        replies = iter(answers)
        test.run_test = lambda *args, **kwargs: next(replies)
        return PCMCI(blank, test).run_pcmciplus(tau_max=tau_max)["graph"]

    def recorded(*args: Any, **kwargs: Any) -> Any:
        answers.append(run_test(*args, **kwargs))
        return answers[-1]

    answers: list[Any] = []
    blank, test = keywords()["dataframe"], keywords()["cond_ind_test"]
    run_test, test.run_test = test.run_test, recorded
    PCMCI(blank, test).run_pcmciplus(tau_max=tau_max)  # also loads the compiled search
    learners = with_fastsep, with_its_own, with_a_replay
    turns = [[timed(learn) for learn in learners] for _ in range(REPEATS)]
    (_, ours), (_, theirs), _ = turns[0]
    # A link of lag 0 may stay undirected, as its direction cannot always be learnt.
    if not ((ours == truth) | (ours == "o-o") & (truth != "")).all():
        raise Disagreement(f"PCMCI+ with fastsep's oracle does not find {links}")
    if not np.array_equal(ours, theirs):
        raise Unavailable("with its own oracle, PCMCI+ finds a wrong graph")
    return [statistics.median(turn[i][0] for turn in turns) for i in range(len(learners))]
