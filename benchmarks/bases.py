"""Whole bases of implied independencies, read as column chunks."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

import fastsep as fs
from benchmarks.networks import Network, Unavailable
from benchmarks.peers import r_dagitty
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import TimedOut, typical
from benchmarks.workloads import Row
from fastsep.queries.independencies import Basis


def pairwise(run: Run) -> Iterator[Record]:
    """ciflypy's loop is timed on random non-adjacent pairs, and scaled to all of them."""

    def measure(network: Network) -> Iterator[Record]:
        seconds, chunks = typical(_chunks, network.graph(), "pairwise", run.timeout)
        listed = {(min(x, y), max(x, y)): set(z) for x, y, z in _rows(chunks)}
        observed = sorted(set(range(network.n)).difference(network.latent.tolist()))
        pairs = [
            (x, y)
            for i, y in enumerate(observed)
            for x in sorted(set(observed[:i]).difference(network.neighbours[y].tolist()))
        ]
        if not pairs:
            raise Unavailable("the graph has no pair to ask about")
        chosen = [pairs[i] for i in run.rng().permutation(len(pairs))[:20_000]]
        rows: list[Row] = [(x, y, []) for x, y in chosen]
        peer = run.verify("ciflypy", network, "separator", rows, list(map(listed.get, chosen)))
        yield _record(len(listed), seconds, "ciflypy loop", peer.seconds * len(pairs))

    return run.each_graph(["munin", "wide-500"], measure)


def missing_edge(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        try:
            if "dagitty" not in run.peers:
                raise Unavailable("left out")
            theirs, expected = r_dagitty.missing_edge_basis(network, 3 * run.timeout)
        except Unavailable as reason:
            raise Unavailable(f"no time, as dagitty could not check it: {reason}") from None
        seconds, chunks = typical(_chunks, network.graph(), "missing_edge", run.timeout)
        if _counted(_rows(chunks)) != _counted(expected):
            raise Disagreement(f"dagitty lists other statements for {network.name}")
        yield _record(len(expected), seconds, "dagitty", theirs)

    return run.each_graph(["alarm", "hepar2", "wide-25"], measure)


def _chunks(g: fs.Graph, basis: Basis, timeout: float) -> list[fs.Independencies]:
    chunks, deadline = [], time.monotonic() + timeout
    for chunk in fs.batch.implied_independencies(g, basis, threads=1):
        chunks.append(chunk)
        if time.monotonic() > deadline and len(chunks) > 1:
            raise TimedOut
    return chunks


def _rows(chunks: list[fs.Independencies]) -> Iterator[Row]:
    for chunk in chunks:
        x, y = chunk.x.indices.tolist(), chunk.y.indices.tolist()
        yield from zip(x, y, chunk.given.tolist(), strict=True)


def _counted(rows: Iterable[Row]) -> Counter[tuple[frozenset[int], frozenset[int]]]:
    return Counter((frozenset((x, y)), frozenset(z)) for x, y, z in rows)


def _record(statements: int, seconds: float, peer: str, theirs: float) -> Record:
    times = {"fastsep": seconds * 1e3, peer: theirs * 1e3}
    return {"statements": statements, **times, "gain": theirs / seconds}
