"""The public `Graph`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsep.algorithms import cycles
from fastsep.algorithms.links import Links
from fastsep.core.edges import Ends, both_ways, flipped
from fastsep.core.errors import InvalidGraph, UnsupportedQuery
from fastsep.core.loading import load
from fastsep.core.members import Members
from fastsep.core.names import NO_NODES, Name, Nodes, listed, numbered, show
from fastsep.core.structure import MARKS, SYMMETRIC, Kind, Marks, Structure
from fastsep.graph import building, convert, validation
from fastsep.graph.editing import Edit
from fastsep.interop import graph_objects, rustworkx_graphs
from fastsep.interop.adjacency import Convention
from fastsep.interop.to_adjacency import to_adjacency

if TYPE_CHECKING:
    import networkx
    import rustworkx

    from fastsep.engine.engine import Engine

Edges = Iterable[Sequence[Name]]


class Graph:
    """An immutable causal graph, checked against the rules of its `kind`.

    Without a `kind` it is a DAG, an ADMG if it has `<->` edges, or a PAG if it has circles.
    With `--` edges, say which of `chain`, `undirected`, `cpdag`, `mpdag` and `mag` it is.
    `kind="pdag"` has Meek's rules complete the graph into a CPDAG, or else an MPDAG.
    `kind="unchecked"` holds any marks, cycles too, as a learner drew them. Queries refuse it.
    `kind="cyclic"` is a causal model with feedback.

    An edge is a `(parent, child)` pair, or a `(u, type, v)` triple as `edges()` gives them.
    Nodes are ordered as in `nodes`, and then by first appearance in an edge. Repeated edges
    count once. `exposure`, `outcome` and `adjusted` only record a diagram's marks: no query
    reads them.

    >>> g = Graph([("U", "X"), ("X", "Y")], bidirected=[("X", "Y")], latent="U")
    >>> g.kind, g.nodes, set(g.latent)
    ('admg', ('U', 'X', 'Y'), {'U'})
    >>> g.edges()
    [('U', '->', 'X'), ('X', '->', 'Y'), ('X', '<->', 'Y')]
    """

    __slots__ = ("_engine", "_hash", "_links", "_structure")
    _structure: Structure
    _hash: int  # set when first asked for
    _links: dict[str, Links]  # likewise, for parents, children and neighbours
    _engine: Engine | None  # which the first local query leaves here

    def __init__(
        self,
        edges: Edges = (),
        nodes: Nodes = (),
        bidirected: Edges = (),
        undirected: Edges = (),
        latent: Nodes = (),
        selected: Nodes = (),
        kind: Kind | None = None,
        *,
        exposure: Nodes = (),
        outcome: Nodes = (),
        adjusted: Nodes = (),
    ) -> None:
        by_type = {"->": edges, "<->": bidirected, "--": undirected}
        marks = dict(zip(MARKS, (latent, selected, exposure, outcome, adjusted), strict=True))
        self._structure = convert.from_edges(nodes, by_type, marks, kind)
        self._engine = None

    @classmethod
    def from_structure(cls, structure: Structure) -> Graph:
        """The graph of a checked `Structure`, for readers and codecs."""
        graph = object.__new__(cls)
        graph._structure, graph._engine = structure, None
        return graph

    @classmethod
    def from_arrays(
        cls,
        n: int,
        sources: ArrayLike,
        targets: ArrayLike,
        latent: Nodes = (),
        *,
        bidirected: tuple[ArrayLike, ArrayLike] | None = None,
        undirected: tuple[ArrayLike, ArrayLike] | None = None,
        types: ArrayLike | None = None,
        kind: Kind | None = None,
    ) -> Graph:
        """A graph on the nodes 0..n-1, with an edge from each source to its target.

        The edges are `->`, unless `types` gives another type for all of them, or one for each.
        `bidirected` and `undirected` are further pairs of columns, for `<->` and `--` edges.

        >>> Graph.from_arrays(3, [0, 1], [1, 2]).edges()
        [(0, '->', 1), (1, '->', 2)]
        >>> Graph.from_arrays(4, [0, 1, 2], [2, 2, 3], types=["o->", "o->", "->"]).kind
        'pag'
        """
        if not isinstance(n, (int, np.integer)) or not 0 <= n < 2**63:
            raise InvalidGraph(f"the number of nodes must be a whole number, not {show(n)}")
        edges = convert.by_type(sources, targets, types, bidirected, undirected)
        marks: dict[str, ArrayLike] = {}
        if latent is not NO_NODES:
            marks["latent"] = latent if isinstance(latent, np.ndarray) else listed(latent)
        return cls.from_structure(validation.checked(numbered(n), edges, marks, kind))

    @classmethod
    def from_adjacency(
        cls,
        matrix: object,
        nodes: Nodes | None = None,
        *,
        convention: Convention | None = None,
        kind: Kind | None = None,
        latent: Nodes = (),
    ) -> Graph:
        """The graph of a square numpy array, scipy sparse matrix or pandas data frame.

        `nodes` names the rows in order; they are otherwise 0..n-1, or a data frame's columns.
        `convention` says what the numbers mean, as for a file: `row_to_column`, `column_to_row`,
        `gadjid`, `gadjid_column_to_row`, `causal_learn` or `pcalg_pag`. Without one it is
        `row_to_column`, but numbers that could be another tool's codes are refused. So is NaN.

        >>> Graph.from_adjacency([[0, 1], [0, 0]], ["A", "B"]).edges()
        [('A', '->', 'B')]
        >>> Graph.from_adjacency([[0, 2], [0, 0]], convention="gadjid").kind
        'cpdag'
        """
        return cls.from_structure(building.from_adjacency(matrix, nodes, convention, kind, latent))

    @classmethod
    def from_rustworkx(
        cls,
        digraph: rustworkx.PyDiGraph[Any, Any],
        kind: Kind | None = None,
        **marks: Unpack[Marks],
    ) -> Graph:
        """A snapshot of a rustworkx digraph.

        A node's payload is its name, or a dict of attributes with a `name`; if no node has one,
        the indices are the names. An edge's payload may be a type, such as `"<->"`, or a dict.
        Attributes are read as in `from_networkx`. `kind` and marks such as `latent=` come from the
        keywords, or else from `digraph.attrs` and the payloads, where `to_rustworkx` leaves them.

        >>> import rustworkx
        >>> Graph.from_rustworkx(rustworkx.generators.directed_path_graph(2)).edges()
        [(0, '->', 1)]
        """
        builder = rustworkx_graphs.of_rustworkx(digraph, kind)
        return cls.from_structure(building.finish(builder, kind, marks))

    @classmethod
    def from_networkx(
        cls, digraph: networkx.DiGraph, kind: Kind | None = None, **marks: Unpack[Marks]
    ) -> Graph:
        """A snapshot of a networkx digraph, or of an undirected graph whose `kind` is given.

        Attributes mean what they do in a file: `latent=True` or `observed="no"` marks a node, and
        `edge_type="<->"` gives an edge its type. A keyword such as `latent=` replaces that mark.
        If `kind` has undirected edges, as `"cpdag"` does, two opposite arcs are one such edge.

        >>> import networkx
        >>> Graph.from_networkx(networkx.DiGraph([("U", "X")]), latent="U").latent
        frozenset({'U'})
        """
        builder = graph_objects.of_networkx(digraph, kind)
        return cls.from_structure(building.finish(builder, kind, marks))

    @classmethod
    def from_pgmpy(cls, model: object, kind: Kind | None = None) -> Graph:
        """A snapshot of pgmpy's DAG, Bayesian or Markov network, PDAG, ADMG, MAG or fitted learner.

        Its latents, exposures, outcomes and adjustment role become marks. A PDAG is read as by
        `kind="pdag"`, unless `kind` says otherwise.
        """
        return cls.from_structure(building.finish(graph_objects.of_pgmpy(model), kind))

    @classmethod
    def from_causallearn(
        cls, result: object, kind: Kind | None = None, *, nodes: Sequence[Name] | None = None
    ) -> Graph:
        """A snapshot of causal-learn's `GeneralGraph`, or of what its `pc`, `fci` or `ges` returns.

        FCI's result is a PAG, and the others are read as by `kind="pdag"`. `nodes` names the data's
        columns in order, in the place of the learner's `node_names` or its X1, X2 and so on.
        """
        builder = graph_objects.of_causallearn(result)
        if nodes is not None:
            names, count = listed(nodes), len(builder.names)
            if len(names) != count:
                raise InvalidGraph(f"there are {len(names):,} names for {count:,} nodes")
            builder.names = names
        return cls.from_structure(building.finish(builder, kind))

    def edit(self, add: Edges = (), remove: Edges = (), *, kind: Kind | None = None) -> Graph:
        """A new graph without the edges `remove`, and then with the edges `add`.

        Edges are pairs or triples, as the constructor takes them. Each one to remove must be there.
        One that names a new node adds it, and no node or mark is ever dropped. The result is
        checked as any graph is. It has the same kind unless `kind` says otherwise, except that the
        first `<->` edge makes a DAG an ADMG, and removing the last one makes that a DAG.

        >>> g = Graph([("A", "B"), ("B", "C")])
        >>> g.edit(add=[("C", "B")], remove=[("B", "C")]).edges()
        [('A', '->', 'B'), ('C', '->', 'B')]
        """
        edit, engine = Edit(self._structure, add, remove, kind), None
        if self._engine is not None and edit.is_of_arrows:  # patching it shows any cycle too
            removed, added = edit.removed.get("->", []), edit.added.get("->", [])
            engine = self._engine.patched(edit.unchecked, removed, added)
        graph = Graph.from_structure(edit.checked() if engine is None else edit.unchecked)
        graph._engine = engine
        return graph

    def to_rustworkx(self) -> rustworkx.PyDiGraph[Name, str]:
        """An editable copy, which `from_rustworkx` reads back whole.

        Node i has a payload equal to `nodes[i]`, each edge has its type as payload, and `attrs`
        holds the kind and the marks. The payloads refer to `attrs`, so that a subgraph or a
        composition keeps both.

        >>> list(Graph([("A", "B")]).to_rustworkx().weighted_edge_list())
        [(0, 1, '->')]
        """
        return rustworkx_graphs.to_rustworkx(self._structure)

    def to_networkx(self) -> networkx.Graph:
        """A networkx `DiGraph` with the kind and the marks, which `from_networkx` reads back whole.

        Each arc has its `edge_type`, and `<->`, `--` and `o-o` are an arc each way. If two arcs
        then coincide, it is a `MultiDiGraph`. The kind `"undirected"` gives a plain `Graph`.

        >>> list(Graph([("A", "B")]).to_networkx().edges(data="edge_type"))
        [('A', 'B', '->')]
        """
        return graph_objects.to_networkx(self._structure)

    def to_adjacency(self, convention: Convention = "row_to_column") -> NDArray[np.int8]:
        """The adjacency matrix, with its rows and columns in the order of `nodes`.

        The conventions are those of `from_adjacency`. An edge for which the convention has no code,
        such as `<->` in `row_to_column`, is refused. A matrix holds neither the kind nor the marks.

        >>> Graph([("A", "B")]).to_adjacency().tolist()
        [[0, 1], [0, 0]]
        >>> Graph(bidirected=[("A", "B")]).to_adjacency("pcalg_pag").tolist()
        [[0, 2], [2, 0]]
        """
        matrix: NDArray[np.int8] = to_adjacency(Members.of_graph(self._structure), convention)[0]
        return matrix

    def parents(self, v: Name) -> frozenset[Name]:
        """The nodes u with an edge `u -> v`. No other type of edge counts.

        >>> Graph([("A", "B")], bidirected=[("B", "C")]).parents("B")
        frozenset({'A'})
        """
        return self._linked(v, "parents", lambda edges: [flipped(edges["->"])])

    def children(self, v: Name) -> frozenset[Name]:
        """The nodes w with an edge `v -> w`. No other type of edge counts.

        >>> Graph([("A", "B")], bidirected=[("A", "C")]).children("A")
        frozenset({'B'})
        """
        return self._linked(v, "children", lambda edges: [edges["->"]])

    def neighbours(self, v: Name) -> frozenset[Name]:
        """The nodes that share an edge of any type with v.

        >>> sorted(Graph([("A", "B")], bidirected=[("B", "C")]).neighbours("B"))
        ['A', 'C']
        """
        return self._linked(v, "neighbours", lambda edges: map(both_ways, edges.values()))

    def _linked(
        self, v: Name, relation: str, edges_of: Callable[[Mapping[str, Ends]], Iterable[Ends]]
    ) -> frozenset[Name]:
        """The nodes that some edges lead to from v. Those are indexed once for each relation."""
        names = self._structure.names
        position = names.position(v)
        if not hasattr(self, "_links"):
            self._links = {}
        if relation not in self._links:
            self._links[relation] = Links(len(names), *edges_of(self._structure.edges))
        return names.at(self._links[relation].row(position))

    def topological_order(self) -> list[Name]:
        """The nodes, each after its parents by `->` edges. A cycle of those is refused.

        >>> Graph([("B", "C"), ("A", "B")]).topological_order()
        ['A', 'B', 'C']
        """
        try:
            cycles.check_acyclic(self._structure)
        except InvalidGraph as error:
            raise UnsupportedQuery(f"there is no topological order, as {error}") from None
        ranks = cycles.ranks(len(self.nodes), *self._structure.edges["->"])
        return list(map(self.nodes.__getitem__, np.argsort(ranks).tolist()))

    @property
    def structure(self) -> Structure:
        """The graph as read-only arrays of positions."""
        return self._structure

    @property
    def nodes(self) -> Sequence[Name]:
        """The names, in the order that `NodeSets` positions refer to."""
        return self._structure.names.nodes

    @property
    def kind(self) -> Kind:
        """What the edges mean: dag, admg, cyclic, chain, undirected, cpdag, mpdag, mag or pag."""
        return cast(Kind, self._structure.kind)

    @property
    def latent(self) -> frozenset[Name]:
        """The unobserved nodes, which no search offers."""
        return self._marked("latent")

    @property
    def selected(self) -> frozenset[Name]:
        """The nodes on which the sample was selected."""
        return self._marked("selected")

    @property
    def exposure(self) -> frozenset[Name]:
        """The nodes that the diagram marks as exposures."""
        return self._marked("exposure")

    @property
    def outcome(self) -> frozenset[Name]:
        """The nodes that the diagram marks as outcomes."""
        return self._marked("outcome")

    @property
    def adjusted(self) -> frozenset[Name]:
        """The nodes that the diagram marks as adjusted for."""
        return self._marked("adjusted")

    @property
    def layout(self) -> dict[Name, tuple[float, float]]:
        """The x and y at which a file draws each node, in its own units. Equality ignores them."""
        if (layout := self._structure.layout) is None:
            return {}
        places = zip(self.nodes, layout.tolist(), strict=True)
        return {name: (x, y) for name, (x, y) in places if not math.isnan(x)}

    def _marked(self, mark: str) -> frozenset[Name]:
        return self._structure.names.at(self._structure.marks[mark].tolist())

    def edges(self) -> list[tuple[Name, str, Name]]:
        """Every edge as `(u, type, v)`, by type and then by the positions of u and v."""
        return list(self._structure.edges_between(self.nodes))

    def __eq__(self, other: object) -> bool:
        """Whether kind, nodes, edges and marks agree, in whatever order the nodes are."""
        if not isinstance(other, Graph):
            return NotImplemented
        return self is other or self._structure.is_same(other._structure)

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            edges = frozenset(
                hash((t, frozenset((u, v))) if t in SYMMETRIC else (t, u, v))
                for u, t, v in self._structure.edges_between(self.nodes)
            )
            self._hash = hash((self.kind, frozenset(self.nodes), edges, *map(self._marked, MARKS)))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph.from_structure, (self._structure,)

    def _repr_svg_(self) -> str | None:
        """What a notebook displays. A large graph shows as text."""
        return cast(str | None, load("fastsep.drawing.draw:notebook_svg")(self))

    def __repr__(self) -> str:
        edges = self._structure.edge_count
        return f"<Graph: {self.kind}, {len(self.nodes):,} nodes, {edges:,} edges>"
