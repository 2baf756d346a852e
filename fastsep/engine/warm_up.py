"""Compiling ahead of the first query."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.query import QUERIES, Shape
from fastsep.core.request import Request
from fastsep.core.sets import NodeSets
from fastsep.engine.engine import Engine
from fastsep.engine.ensemble import EnsembleEngine
from fastsep.engine.plan import Plan
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph


def warm_up() -> None:
    """Load or compile every kernel that graphs of ordinary size use, so that no query waits."""
    path, nodes = [(0, 1), (1, 2)], {"x": 0, "y": 2, "z": 1, "history": 0}
    engines = [Engine(Graph(path).structure, Plan(path=each)) for each in ("local", "lanes")]
    # Some kernels only serve latent nodes, classes, chain components or feedback.
    engines.append(Engine(Graph([*path, (1, 0)], kind="cyclic").structure))
    for kind in ("cpdag", "chain"):
        engines.append(
            Engine(Graph(undirected=path, nodes=range(4), latent=3, kind=kind).structure)
        )
    engines.append(Engine(Graph(path, kind="mag").structure))
    for query in QUERIES.values():
        columns = {name: NodeSets([nodes[name]]) for name in nodes.keys() & query.columns}
        for engine, options in product(engines, query.variants()):
            with suppress(UnsupportedQuery, InvalidQuery):
                request = Request.of(query, 1, columns, options)
                answer = engine.answer(replace(request, other_graph=engine.structure))
                if query.shape is Shape.LISTING:
                    list(answer)
    members = Ensemble.from_arrays(1, 3, [0], [0], [1]).members
    pair = {"x": NodeSets([0]), "y": NodeSets([1])}
    EnsembleEngine(members).answer(Request.of(QUERIES["is_separated"], 1, pair, {}))
    # Now that kernels run, they check new graphs too.
    Graph(path)
