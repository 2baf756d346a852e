"""The oracle as one of tigramite's tests, which need no base class."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Nodes, show
from fastsep.graph.lagged import variable_and_lag

# A variable's number, and a time that is 0 or negative.
Timed: TypeAlias = Sequence[tuple[int, int]]


class OracleTest:
    """Answers about the `nodes` of a window, with a p-value of 1 or 0. It needs no cache."""

    # What PCMCI reads of a test.
    measure, significance = "fastsep", "analytic"
    confidence = None
    recycle_residuals = False

    def __init__(self, is_separated: Callable[..., bool], nodes: Sequence[Name]) -> None:
        self._is_separated = is_separated
        self._node: dict[tuple[int, int], Name] = {}
        number: dict[str, int] = {}
        for node in nodes:
            if (timed := variable_and_lag(node)) is None:
                raise InvalidQuery(
                    "tigramite asks about the window of a LaggedGraph, whose nodes have names such "
                    f"as 'A[t-1]', not {show(node)}"
                )
            self._node[number.setdefault(timed[0], len(number)), -timed[1]] = node
        self.variables = list(number)

    def set_dataframe(self, dataframe: Any) -> None:
        """Only the number of variables matters."""
        if len(self.variables) != dataframe.N:
            raise InvalidQuery(
                f"the data has {dataframe.N:,} variables, but the oracle {len(self.variables):,}"
            )

    def run_test(
        self,
        X: Timed,
        Y: Timed,
        Z: Timed | None = None,
        tau_max: int = 0,
        cut_off: object = None,
        alpha_or_thres: float | None = None,
    ) -> tuple[float, float] | tuple[float, float, bool]:
        """The strength of the dependence and its p-value; with a level, also whether it holds."""
        node = self._node.__getitem__
        x: Nodes
        y: Nodes
        try:
            given = [*map(node, Z or ())]
            if len(X) == len(Y) == 1:  # two nodes take a far quicker way than two sets
                x, y = node(X[0]), node(Y[0])
                may_overlap = x in given or y in given
            else:
                x, y, may_overlap = [*map(node, X)], [*map(node, Y)], True
            if may_overlap:  # tigramite's own tests drop a condition that is one of the ends
                given = [node(v) for v in Z or () if v not in X and v not in Y]
        except KeyError as error:
            variable, time = error.args[0]
            raise InvalidQuery(
                f"tigramite asks about variable {variable} at lag {-time}, which the oracle's "
                f"window lacks; it needs window({max(2 * tau_max, -time)}), twice tau_max"
            ) from None
        answer = (0.0, 1.0, False) if self._is_separated(x, y, given) else (1.0, 0.0, True)
        return answer[:2] if alpha_or_thres is None else answer

    def get_measure(self, X: Timed, Y: Timed, Z: Timed | None = None, tau_max: int = 0) -> float:
        """1 for a dependence, and otherwise 0."""
        return self.run_test(X, Y, Z, tau_max)[0]

    def get_confidence(self, X: Timed, Y: Timed, Z: Timed | None = None, tau_max: int = 0) -> None:
        """An oracle has no interval."""

    def get_model_selection_criterion(self, j: int, parents: Timed, tau_max: int = 0) -> float:
        """PCMCI picks the level with the best score. Every level gives the same answers here."""
        return 0.0
