"""The preloaded graphs by alias, with checks that a client does not mix two versions of one.

Only the event loop's thread changes any of this, so no call sees an alias half moved.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field

from fastsep.core.errors import GraphNotFound, UnsupportedQuery
from fastsep.core.names import show
from fastsep_server.memory import Loaded, Memory


@dataclass
class _History:
    """The graphs that an alias has named. It outlasts the alias, whose file may come back."""

    numberings: set[int] = field(default_factory=set)
    digests: set[str] = field(default_factory=set)  # of those graphs that may still be in memory


class Aliases(Mapping[str, Loaded]):
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._held: dict[str, tuple[Loaded, ExitStack]] = {}
        self._histories: dict[str, _History] = {}

    def __getitem__(self, alias: str) -> Loaded:
        return self._held[alias][0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._held)

    def __len__(self) -> int:
        return len(self._held)

    def point(self, alias: str, graph: Loaded) -> None:
        """Hold a graph under an alias. If there is no room for it, nothing changes."""
        hold = ExitStack()
        graph = hold.enter_context(self._memory.hold(graph))
        if alias in self._held:
            self.drop(alias)
        self._held[alias] = graph, hold
        history = self._histories.setdefault(alias, _History())
        history.numberings.add(graph.numbering)
        history.digests = {graph.digest, *filter(self._memory.find, history.digests)}

    def drop(self, alias: str) -> None:
        """Remove an alias. Its graph can still be asked by digest, until it is evicted."""
        graph, hold = self._held.pop(alias)
        with self._memory.hold(graph):  # which makes it the last to be evicted
            hold.close()

    def find(self, alias: str, resumed: str = "") -> Loaded:
        """The alias's graph; or the one with the digest `resumed`, on which a listing began."""
        history = self._histories.get(alias)
        if history and resumed in history.digests and (former := self._memory.find(resumed)):
            return former
        if alias not in self._held:
            known = ", ".join(map(show, sorted(self))) or "none"
            raise GraphNotFound(f"no graph has the alias {show(alias)}; there are: {known}")
        return self[alias]

    def require_fixed_positions(self, alias: str) -> None:
        """Refuse positions that the client may have taken from another list of nodes."""
        if (history := self._histories.get(alias)) and len(history.numberings) > 1:
            raise UnsupportedQuery(
                f"the nodes of {show(alias)} have changed in a reload, so positions are ambiguous; "
                "ask by name, or by the digest that GetGraph gave with the nodes"
            )
