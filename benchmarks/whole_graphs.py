"""Work on a whole graph, beside building it and asking one question."""

from collections.abc import Iterator

import fastsep as fs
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
