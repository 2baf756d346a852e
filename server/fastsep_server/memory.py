"""The graphs in memory: least recently used out first, within a budget of bytes.

Only the event loop's thread changes any of this, so there are no locks.
"""

import hashlib
import sys
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from fastsep.core.members import ENSEMBLE, Members
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.engine.engine import Engine
from fastsep.engine.ensemble import EnsembleEngine
from fastsep.formats.native import digest_of
from fastsep.v1.graph_pb2 import GraphInfo
from fastsep_server import telemetry
from fastsep_server.jobs import all_nodes
from fastsep_server.settings import Limits

# The objects around a graph's arrays, and the working memory of even the smallest graph.
_GRAPH_BYTES = 32_768
# A name's slot in the tuple, its entry in the dict, and the int of its position.
_NAME_BYTES = 96
_FILE_KEY_PREFIX = "file-"


class Loaded:
    """A graph that is ready to be asked. Making one takes time, so do that on a worker.

    Of an ensemble, `structure` and `engine` have only the nodes, and `ensemble` answers.
    """

    def __init__(self, content: Structure | Members) -> None:
        self.content = content
        self.ensemble = EnsembleEngine(content) if isinstance(content, Members) else None
        self.structure = structure = (
            content.nodes_alone if isinstance(content, Members) else content
        )
        self.engine = Engine(structure)
        nodes, edges = structure.names.nodes, content.edge_count
        self.size = all_nodes(content) + edges
        self.digest = digest_of(content)
        self.info = GraphInfo(
            digest=self.digest, kind=structure.kind, node_count=len(nodes), edge_count=edges
        )
        self.nbytes = _GRAPH_BYTES + self.engine.nbytes
        if self.ensemble:
            self.info.kind, self.info.member_count = ENSEMBLE, len(self.ensemble.members)
            self.nbytes += self.ensemble.nbytes
        self.longest_name = len(str(len(nodes)))
        if not isinstance(nodes, range):
            self.longest_name = max((len(str(name)) for name in nodes), default=1) or 1
            self.nbytes += sum(sys.getsizeof(name) + _NAME_BYTES for name in nodes)
        self.users = 0
        self.is_prepared = False

    @cached_property
    def numbering(self) -> int:
        """A hash of the list of nodes. Where it is equal, positions mean the same nodes."""
        return hash(repr(self.structure.names.nodes))

    @property
    def has_file_key(self) -> bool:
        return self.digest.startswith(_FILE_KEY_PREFIX)

    def use_file_key(self) -> None:
        """Go by a key that also covers the places and labels, and no longer by the digest.

        Memory keeps one graph for each digest, so files that differ only in a label would all be
        drawn like the first. The key does not look like a digest, and is never one in the store.
        """
        labels, layout = self.structure.names.labels, self.structure.layout
        hashed = hashlib.sha256(ascii((self.digest, labels)).encode())
        hashed.update(b"" if layout is None else layout.tobytes())
        self.digest = self.info.digest = _FILE_KEY_PREFIX + hashed.hexdigest()

    def prepare(self) -> None:
        """Build what the kernels read."""
        if self.structure.kind != UNCHECKED:  # no kernel takes an unchecked graph
            self.engine.prepare()
        self.is_prepared = True


class Memory:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._graphs: OrderedDict[str, Loaded] = OrderedDict()
        self.nbytes = 0
        self._bytes_in_use = 0
        telemetry.GRAPHS.set_function(lambda: len(self._graphs))
        telemetry.GRAPH_BYTES.set_function(lambda: self.nbytes)

    def find(self, digest: str) -> Loaded | None:
        return self._graphs.get(digest)

    def require_room(self, nbytes: int) -> None:
        """Refuse a graph that would not fit even if all idle ones were dropped."""
        total = self._bytes_in_use + nbytes
        self._limits.require("max_memory_bytes", total, "bytes for this graph and those in use")

    @contextmanager
    def hold(self, graph: Loaded, keep: bool = True) -> Iterator[Loaded]:
        """Have a graph in memory for a while, and with `keep` for as long after as there is room.

        This yields the copy that was there already, if there is one.
        """
        if known := self._graphs.get(graph.digest):
            graph, keep = known, True
            self._graphs.move_to_end(graph.digest)
        else:
            self._make_room(graph.nbytes)
            self.nbytes += graph.nbytes
            if keep:
                self._graphs[graph.digest] = graph
        self._bytes_in_use += 0 if graph.users else graph.nbytes
        graph.users += 1
        try:
            yield graph
        finally:
            graph.users -= 1
            self._bytes_in_use -= 0 if graph.users else graph.nbytes
            self.nbytes -= 0 if keep else graph.nbytes

    def _make_room(self, nbytes: int) -> None:
        self.require_room(nbytes)
        while self.nbytes + nbytes > self._limits.max_memory_bytes:
            oldest = next(graph for graph in self._graphs.values() if not graph.users)
            del self._graphs[oldest.digest]
            self.nbytes -= oldest.nbytes
            telemetry.EVICTIONS.inc()
            telemetry.log("debug", "graph evicted", digest=oldest.digest)
