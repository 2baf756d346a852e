"""An ensemble on a server."""

from __future__ import annotations

import copy
from typing import Any

from fastsep.graph.ensemble import Ensemble
from fastsep.graph.ensemble_handle import EnsembleHandle
from fastsep.graph.graph import Graph
from fastsep.remote.connection import Connection
from fastsep.remote.graph import RemoteGraph


class _Carrier(RemoteGraph):
    """Sends batches as for a graph, but restores the ensemble to a server that has lost it."""

    def __init__(self, client: Connection, ensemble: Ensemble, digest: str) -> None:
        super().__init__(client, Graph.from_structure(ensemble.members.nodes_alone), digest)
        self._held = ensemble


class RemoteEnsemble(EnsembleHandle):
    """The server decides how many threads a batch gets, so `threads` has no effect."""

    def __init__(self, client: Connection, ensemble: Ensemble, digest: str) -> None:
        super().__init__(ensemble, _Carrier(client, ensemble, digest))
        self.client, self.digest = client, digest

    def __reduce__(self) -> tuple[Any, ...]:
        return RemoteEnsemble, (self.client, self.ensemble, self.digest)

    def __deepcopy__(self, memo: dict[int, Any]) -> RemoteEnsemble:
        return RemoteEnsemble(copy.deepcopy(self.client, memo), self.ensemble, self.digest)

    def __repr__(self) -> str:
        return f"<RemoteEnsemble {self.digest[:12]} at {self.client.endpoint}: {self.ensemble!r}>"
