"""The client of a server, or of a set of replicas."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, overload

from fastsep.core.errors import GraphNotFound
from fastsep.core.members import Members
from fastsep.core.names import show
from fastsep.core.waiting import waiter
from fastsep.formats.native import DIGEST, digest_of
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.queries.asking import EnsembleLike, GraphLike, structure_of
from fastsep.remote import rpcs
from fastsep.remote.connection import OFFERS, Connection, Recovery, Upload
from fastsep.remote.ensemble import RemoteEnsemble
from fastsep.remote.graph import RemoteGraph
from fastsep.remote.parts import Assembly
from fastsep.v1.graph_pb2 import GraphRef
from fastsep.v1.service_pb2 import GetGraphRequest


class Client(Connection):
    """Make one with `fastsep.connect`. Threads may share it; a copy opens its own connection."""

    @overload
    def put(self, g: EnsembleLike, *, store: bool = True) -> RemoteEnsemble: ...
    @overload
    def put(self, g: GraphLike, *, store: bool = True) -> RemoteGraph: ...
    def put(
        self, g: GraphLike | EnsembleLike, *, store: bool = True
    ) -> RemoteGraph | RemoteEnsemble:
        """Send a graph or an ensemble. The result stands for it in every query.

        With `store=False`, a server with `--store` keeps it only in memory, and its edits too.
        """
        if isinstance(g, EnsembleLike):
            ensemble = g if isinstance(g, Ensemble) else Ensemble.from_members(g.members)
            return RemoteEnsemble(self, ensemble, self.send(Upload(ensemble, store)), store)
        graph = g if isinstance(g, Graph) else Graph.from_structure(structure_of(g))
        return RemoteGraph(self, graph, self.send(Upload(graph, store)), store)

    def get(self, name: str) -> RemoteGraph | Any:
        """A graph that the server has, by its alias or its digest; or a `RemoteEnsemble`."""
        is_alias = name in (aliases := self.aliases())
        if not (is_alias or re.fullmatch(DIGEST, str(name))):
            known = ", ".join(map(show, aliases)) or "none"
            raise GraphNotFound(f"no graph has the digest or alias {show(name)}; aliases: {known}")
        ref = GraphRef(alias=name) if is_alias else GraphRef(digest=name)
        request = GetGraphRequest(graph=ref).SerializeToString()

        def download() -> RemoteGraph | RemoteEnsemble:
            assembly, digest = Assembly(), ""
            for response in waiter().responses(self.call(rpcs.GET_GRAPH, request)):
                digest = digest or response.info.digest
                assembly.add(response.data)
            if isinstance(content := waiter().compute(assembly.content), Members):
                return RemoteEnsemble(self, Ensemble.from_members(content), digest)
            return RemoteGraph(self, Graph.from_structure(content), digest)

        # The next replica in turn may have what this one lacks.
        for _ in range(OFFERS):
            with suppress(GraphNotFound):
                return Recovery(self).run(download)
        return Recovery(self).run(download)

    def aliases(self) -> dict[str, str]:
        """The digest of each preloaded graph, by alias."""
        return {alias: info.digest for alias, info in sorted(self._server_info().graphs.items())}


def on_server(client: Client, g: Graph | Ensemble) -> RemoteGraph | RemoteEnsemble:
    """A graph to ask once. It is not stored, and not even sent if the server has it preloaded."""
    upload = Upload(g, store=False)
    preloaded = client.aliases().values()
    if not preloaded or (digest := digest_of(upload.content)) not in preloaded:
        digest = client.send(upload)
    if isinstance(g, Ensemble):
        return RemoteEnsemble(client, g, digest, store=False)
    return RemoteGraph(client, g, digest, store=False)
