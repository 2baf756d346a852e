"""A true graph in the place of a learner's independence test."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fastsep import batch
from fastsep.answers.rows import SetAnswers
from fastsep.backend.base import Backend
from fastsep.core.arrays import Bytes, Int32s
from fastsep.core.edges import Ends
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import require
from fastsep.core.names import Names, Nodes, listed, show
from fastsep.core.sets import NodeSets
from fastsep.graph.handle import GraphHandle
from fastsep.learners.independence.base import IndependenceTest, sets_of
from fastsep.learners.tigramite import OracleTest
from fastsep.queries.asking import GraphLike, backend_of, converted
from fastsep.queries.separation import is_separated

if TYPE_CHECKING:
    import pandas

# A call to a server or a cluster costs as much as many thousand tests.
_LEAST_ROWS_A_CALL = 1 << 17


class Oracle(IndependenceTest):
    """An independence test that never errs: it answers by separation in `g`, local or remote.

    The learner sees `nodes`, in that order. By default they are all that are neither latent nor
    selected, and any that are left out act as latent. Copies and pickles work as the original.

    ```python
    fs.pc(oracle), fs.fci(oracle)
    pc(**oracle.for_pc())  # causal-learn
    fci(**oracle.for_fci())  # causal-learn
    PC(**oracle.for_pgmpy()).fit(oracle.frame())
    castle.algorithms.PC(**oracle.for_gcastle()).learn(oracle.frame())
    PCMCI(**oracle.for_tigramite()).run_pcmciplus(tau_max=2)  # of lagged.window(4)
    ```

    >>> from fastsep import Graph
    >>> oracle = Oracle(Graph([("A", "U"), ("U", "B"), ("B", "C")], latent="U"))
    >>> oracle.nodes, oracle("A", "C"), oracle("A", "C", ["B"])
    (('A', 'B', 'C'), False, True)
    """

    def __init__(self, g: GraphLike, nodes: Nodes | None = None) -> None:
        self.graph = converted(g)
        self._backend = backend_of(self.graph)
        self._in_graph = _shown(self._backend, nodes)  # the position of each node there
        self.names = Names(self._backend.names.nodes[v] for v in self._in_graph.tolist())
        if isinstance(self._backend, GraphHandle):
            self.least_batch_rows = _LEAST_ROWS_A_CALL
        self._last_answer = False

    def __call__(
        self,
        x: Nodes,
        y: Nodes,
        given: Nodes = (),
        significance_level: float | None = None,
        *,
        data: object = None,
        independencies: object = None,
    ) -> bool:
        """Whether `given` separates `x` from `y`. pgmpy passes the rest, which have no effect."""
        self._last_answer = answer = is_separated(self._backend, x, y, given)
        return answer

    def decide(self, table: Int32s, threads: int | None) -> Bytes:
        columns = sets_of(self._in_graph[table])
        return batch.is_separated(self._backend, *columns, threads=threads).view(np.uint8)

    def separators(
        self, pairs: Ends, method: Literal["minimal", "minimum"], threads: int | None
    ) -> SetAnswers:
        """`find_separator` for each pair, among `nodes` and by their positions."""
        place = np.full(len(self._backend.names), -1, np.int32)
        place[self._in_graph] = np.arange(len(self._in_graph))
        is_left_out = place < 0
        is_left_out[self._backend.structure.hidden] = False  # which no search offers anyway
        left_out = self._backend.names.at(np.flatnonzero(is_left_out).tolist())
        x, y = (NodeSets.adopt(self._in_graph[ends]) for ends in pairs)
        answers = batch.find_separator(
            self._backend, x, y, exclude=left_out, method=method, threads=threads
        )
        sets = NodeSets.adopt(place[answers.sets.indices], answers.sets.offsets)
        return SetAnswers(answers.found, sets)

    @property
    def p_value_(self) -> float:
        """1 if the last answer was "separated", and else 0. pgmpy's `orient_rule` reads it."""
        return float(self._last_answer)

    @property
    def effect_size_(self) -> float:
        """The opposite of `p_value_`. pgmpy's `orient_rule` reads it."""
        return float(not self._last_answer)

    def for_pc(self) -> dict[str, Any]:
        """The keywords that make causal-learn's `pc` ask this oracle, about nodes of its names."""
        return self._for_causallearn("data", "indep_test")

    def for_fci(self) -> dict[str, Any]:
        """The keywords that make causal-learn's `fci` ask this oracle, about nodes of its names."""
        return self._for_causallearn("dataset", "independence_test_method")

    def _for_causallearn(self, data: str, test: str) -> dict[str, Any]:
        require("causallearn", "an oracle for causal-learn", "causal-learn")
        from fastsep.learners.causal_learn import METHOD

        # causal-learn warns of fewer rows than columns, and takes only text for names.
        blank = np.broadcast_to(np.int8(0), (len(self.nodes),) * 2)
        return {data: blank, test: METHOD, "node_names": list(map(str, self.nodes)), "oracle": self}

    def for_pgmpy(self) -> dict[str, Any]:
        """The keywords that make pgmpy's `PC` ask this oracle, with no limit on a set's size.

        Left to itself pgmpy stops at five nodes, and keeps every edge that it takes more to remove.
        """
        return {"ci_test": self, "max_cond_vars": len(self.nodes)}

    def for_gcastle(self) -> dict[str, Any]:
        """The keywords that make gcastle's `PC` ask this oracle.

        Its other two variants take sets from the neighbours of only one end of an edge, and so
        keep edges that should go.
        """
        return {"ci_test": self._for_columns, "variant": "parallel"}

    def _for_columns(
        self, data: Any, x: int, y: int, given: Iterable[int]
    ) -> tuple[None, None, float]:
        nodes = self.nodes
        if data.shape[1] != len(nodes):
            raise InvalidQuery(
                f"the data has {data.shape[1]:,} columns, but the oracle {len(nodes):,} nodes"
            )
        return None, None, float(self(nodes[x], nodes[y], [nodes[v] for v in given]))

    def for_tigramite(self) -> dict[str, Any]:
        """The keywords that make tigramite's `PCMCI` or `LPCMCI` ask this oracle.

        The graph is the window of a `LaggedGraph`, twice as long as the learner's `tau_max`. The
        variables are numbered in the order of `nodes`.
        """
        module = require("tigramite.data_processing", "an oracle for tigramite", "tigramite")
        test = OracleTest(self, self.nodes)
        blank = np.zeros((max(len(self.nodes), 2), len(test.variables)))
        frame = module.DataFrame(blank, var_names=test.variables)
        return {"dataframe": frame, "cond_ind_test": test}

    def frame(self) -> pandas.DataFrame:
        """A blank data frame with a column for each of `nodes`, for pgmpy and gcastle."""
        module = require("pandas", "Oracle.frame", "pandas")
        return module.DataFrame(0, index=range(2), columns=list(self.nodes))

    def __reduce__(self) -> tuple[Any, ...]:
        return Oracle, (self.graph, self.nodes)

    def __repr__(self) -> str:
        return f"<Oracle for {len(self.nodes):,} nodes of {self.graph!r}>"


def _shown(backend: Backend, nodes: Nodes | None) -> Int32s:
    """The positions of the nodes that a learner sees."""
    names, marks = backend.names, backend.structure.marks
    hidden = {v: mark for mark in ("latent", "selected") for v in marks[mark].tolist()}
    if nodes is None:
        return np.array([v for v in range(len(names)) if v not in hidden], np.int32)
    positions = names.positions(listed(nodes))
    for v, count in Counter(positions).items():
        if v in hidden:
            raise InvalidQuery(f"{show(names.nodes[v])} is {hidden[v]}, so no learner can see it")
        if count > 1:
            raise InvalidQuery(f"nodes holds {show(names.nodes[v])} more than once")
    return np.array(positions, np.int32)
