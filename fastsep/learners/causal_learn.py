"""The oracle as one of causal-learn's tests. Importing this module registers it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from causallearn.utils.cit import CIT_Base, register_ci_test
from numpy.typing import NDArray

from fastsep.core.errors import InvalidQuery

METHOD = "fastsep"


class OracleTest(CIT_Base):  # type: ignore[misc]
    """Takes column numbers, and gives a p-value of 1 or 0. It is too quick to need a cache."""

    def __init__(self, data: NDArray[Any], oracle: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.method = METHOD
        self._ask: Callable[..., bool] = oracle
        self._nodes: Sequence[object] = oracle.nodes
        if data.shape[1] != len(self._nodes):
            raise InvalidQuery(
                f"the data has {data.shape[1]:,} columns, but the oracle {len(self._nodes):,} nodes"
            )

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        nodes = self._nodes
        given = () if condition_set is None else [nodes[v] for v in condition_set]
        return 1.0 if self._ask(nodes[X], nodes[Y], given) else 0.0


register_ci_test(METHOD, OracleTest)
