"""Work on a whole graph, beside building it and asking one question."""

from collections.abc import Iterator

import numpy as np
import rustworkx

import fastsep as fs
from benchmarks.ensembles import random_dag
from benchmarks.networks import Network
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import typical


def whole_graphs(run: Run) -> Iterator[Record]:
    """The PAG of a DAG has the arrowheads of its CPDAG, which another algorithm finds."""

    def measure(whole: Network) -> Iterator[Record]:
        network = whole.as_dag()
        g = network.graph()
        cpdag = fs.to_cpdag(g)
        member = fs.to_dag(cpdag)
        base, _ = typical(lambda: fs.is_separated(network.graph(), 0, 1))
        comparing, is_equivalent = typical(lambda: fs.are_equivalent(g, member))
        finding, pag = typical(lambda: fs.to_pag(g))
        heads = [{(u, v) for u, arrow, v in h.edges() if ">" in arrow} for h in (pag, cpdag)]
        if not is_equivalent or heads[0] != heads[1]:
            raise Disagreement(f"the class of {whole.name} differs between two algorithms")
        yield {
            "build and ask, ms": base * 1e3,
            "are_equivalent": comparing / base,
            "to_pag": finding / base,
        }

    return run.each_graph(["wide-100000", "deep-100000"], measure)


def hard_classes(run: Run) -> Iterator[Record]:
    """The PAG of a scale-free DAG whose ten oldest nodes are latent, and the repair of noise."""
    for n in run.sized((250, 1000), tiny=(30,)):
        edges = map(sorted, rustworkx.barabasi_albert_graph(n, 2, seed=0).edge_list())
        yield {"nodes": n, **_with_latent_hubs(fs.Graph(edges, latent=range(10)))}
    for n in run.sized((400, 4000, 40_000), tiny=(30,)):
        yield {"nodes": n, **_repaired(run.rng(), n)}


def _with_latent_hubs(dag: fs.Graph) -> Record:
    making, pag = typical(lambda: fs.to_pag(dag))
    edges = pag.edges()
    loading, loaded = typical(lambda: fs.Graph(edges, pag.nodes, kind="pag"))
    if not fs.are_equivalent(dag, loaded):
        raise Disagreement("a PAG has other separations than its DAG")
    return {"edges": len(edges), "to_pag": making * 1e3, "loading the PAG": loading * 1e3}


def _repaired(rng: np.random.Generator, n: int) -> Record:
    """Of a random DAG's edges, 15% are reversed. Then 20% become `--`, and 10% `<->`."""
    edges = random_dag(rng, n)
    edges = np.where(rng.random((len(edges), 1)) < 0.15, edges[:, ::-1], edges)
    types = rng.choice(["->", "--", "<->"], len(edges), p=[0.7, 0.2, 0.1])
    drawn = fs.Graph.from_arrays(n, *edges.T, types=types, kind="unchecked")
    seconds, (cpdag, _) = typical(lambda: fs.repair(drawn))
    fs.Graph(cpdag.edges(), kind="cpdag")  # which refuses anything else
    return {"edges": len(edges), "repair": seconds * 1e3}
