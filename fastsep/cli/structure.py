"""`fastsep related` and `fastsep factors`."""

import json as jsonlib
from collections.abc import Iterable
from itertools import islice
from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import marks, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import in_order, print_json, print_json_list
from fastsep.core.names import Name, Names, show
from fastsep.core.spelling import spell, spell_set

_RELATIONS = {
    "blanket": fs.markov_blanket,
    "ancestors": fs.ancestors,
    "descendants": fs.descendants,
    "anterior": fs.anterior,
}


def related(
    file: GraphFile,
    relation: Annotated[str, typer.Argument(metavar="RELATION", help=f"{', '.join(_RELATIONS)}.")],
    x: options.Exposure = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Print the Markov blanket, the ancestors, the descendants or the anterior set of x."""
    if relation not in _RELATIONS:
        raise fs.InvalidQuery(
            f"RELATION must be one of {', '.join(_RELATIONS)}, not {show(relation)}"
        )
    graph = file.load()
    names, xs = graph.structure.names, marks.typed_or_marked(graph, x, "exposure")
    with options.answering(graph, server) as g:
        nodes = in_order(names, _RELATIONS[relation](g, xs))
    if json:
        print_json({"x": xs, relation: nodes})
    else:
        print(spell_set(nodes))


def factors(
    file: GraphFile,
    components: Annotated[
        bool, typer.Option("--components", help="Only the chain components.")
    ] = False,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Print the factors of the joint density: each chain component given its parents."""
    graph = file.load()
    names = graph.structure.names
    with options.answering(graph, server) as g:
        if components:
            sets = [in_order(names, each) for each in fs.chain_components(g)]
            if json:
                print_json({"kind": graph.kind, "components": sets})
            else:
                print(*map(spell_set, sets), sep="\n")
        elif json:
            documents = (_document(names, factor) for factor in fs.factorization(g))
            chunks = iter(lambda: list(islice(documents, 1024)), [])
            print_json_list({"kind": graph.kind}, "factors", chunks, lambda: {"complete": True})
        else:
            for factor in fs.factorization(g):
                print(_line(names, factor))


def _cliques(names: Names, factor: fs.Factor) -> list[list[Name]]:
    by_position = sorted(sorted(names.positions(clique)) for clique in factor.cliques)
    return [[names.nodes[v] for v in clique] for clique in by_position]


def _document(names: Names, factor: fs.Factor) -> str:
    component, parents = (in_order(names, nodes) for nodes in factor[:2])
    return jsonlib.dumps(
        {"component": component, "parents": parents, "cliques": _cliques(names, factor)}
    )


def _line(names: Names, factor: fs.Factor) -> str:
    def listed(nodes: Iterable[Name]) -> str:
        return ", ".join(map(spell, in_order(names, nodes)))

    outer = f"f({' | '.join(map(listed, filter(None, factor[:2])))})"
    inner = " ".join(f"phi({listed(clique)})" for clique in _cliques(names, factor))
    return f"{outer} ~ {inner}" if len(factor.cliques) > 1 else outer
