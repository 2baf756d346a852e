"""An ensemble on a server."""

from __future__ import annotations

import copy
from typing import Any

from fastsep.graph.ensemble import Ensemble
from fastsep.graph.ensemble_handle import EnsembleHandle
from fastsep.graph.graph import Graph
from fastsep.remote.connection import Connection, Upload
from fastsep.remote.graph import RemoteGraph


class _Carrier(RemoteGraph):
    """Sends batches as for a graph, but restores the ensemble to a server that has lost it."""

    def __init__(self, client: Connection, ensemble: Ensemble, digest: str, store: bool) -> None:
        super().__init__(client, Graph.from_structure(ensemble.members.nodes_alone), digest, store)
        self._upload = Upload(ensemble, store)


class RemoteEnsemble(EnsembleHandle):
    """The server decides how many threads a batch gets, so `threads` has no effect."""

    def __init__(
        self, client: Connection, ensemble: Ensemble, digest: str, store: bool = True
    ) -> None:
        super().__init__(ensemble, _Carrier(client, ensemble, digest, store))
        self.client, self.digest, self.store = client, digest, store

    def __reduce__(self) -> tuple[Any, ...]:
        return RemoteEnsemble, (self.client, self.ensemble, self.digest, self.store)

    def __deepcopy__(self, memo: dict[int, Any]) -> RemoteEnsemble:
        return RemoteEnsemble(
            copy.deepcopy(self.client, memo), self.ensemble, self.digest, self.store
        )

    def __repr__(self) -> str:
        return f"<RemoteEnsemble {self.digest[:12]} at {self.client.endpoint}: {self.ensemble!r}>"
