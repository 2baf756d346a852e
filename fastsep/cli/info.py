"""`fastsep info`."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import print_json, print_lines
from fastsep.core.members import ENSEMBLE
from fastsep.core.names import Name
from fastsep.core.spelling import spell_list

_SHOWN = 20


def info(file: GraphFile, json: options.Json = False) -> None:
    """Show how a file of a graph or an ensemble is read: its kind, size and marks.

    Isolated nodes are listed, and so are names that differ only in case, spacing or a final stop,
    since both often come from a typing error.
    """
    if isinstance(file.content, fs.Ensemble):
        _of_ensemble(file.content, json)
        return
    graph = file.graph.structure
    nodes = graph.names.nodes
    by_type = {type: len(ends[0]) for type, ends in graph.edges.items() if len(ends[0])}
    listed = {"isolated": graph.isolated, **graph.marks}
    groups = {title: [nodes[v] for v in at.tolist()] for title, at in listed.items()}
    groups["similar"] = _similar(nodes)
    if json:
        size = {"nodes": len(nodes), "edges": graph.edge_count, "edges_by_type": by_type}
        print_json({"kind": graph.kind, **size, **groups})
        return
    types = ", ".join(f"{count:,} {type}" for type, count in by_type.items())
    lines = {"kind": graph.kind, "nodes": f"{len(nodes):,}", "edges": f"{graph.edge_count:,}"}
    if len(by_type) > 1:
        lines["edges"] += f" ({types})"
    _print(lines, groups)


def _of_ensemble(e: fs.Ensemble, json: bool) -> None:
    """A node counts as marked if it is in any member, and as isolated if it is in all."""
    members, nodes, frequencies = e.members, e.nodes, e.edge_frequencies()
    kinds, mean_edges = Counter(e.kinds.tolist()), sum(frequencies.values())
    joined = {v for u, _, w in frequencies for v in (u, w)}
    groups = {"isolated": [v for v in nodes if v not in joined]}
    for mark, marked in members.marks.items():
        groups[mark] = [nodes[v] for v in np.unique(marked.indices).tolist()]
    groups["similar"] = _similar(nodes)
    if json:
        size = {"members": len(e), "kinds": kinds, "nodes": len(nodes), "mean_edges": mean_edges}
        edges = [[*edge, share] for edge, share in frequencies.items()]
        print_json({"kind": ENSEMBLE, **size, **groups, "edge_frequencies": edges})
        return
    by_kind = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    lines = {
        "kind": ENSEMBLE,
        "members": f"{len(e):,} ({by_kind})",
        "nodes": f"{len(nodes):,}",
        "edges": f"{mean_edges:,.1f} on average, {len(frequencies):,} distinct",
    }
    _print(lines, groups)


def _print(lines: dict[str, str], groups: dict[str, list[Name]]) -> None:
    for title, group in groups.items():
        if group:
            more = f", and {len(group) - _SHOWN:,} more" if len(group) > _SHOWN else ""
            lines[title] = spell_list(group[:_SHOWN]) + more
    print_lines(f"{title.capitalize() + ':':9} {text}" for title, text in lines.items())


def _similar(nodes: Sequence[Name]) -> list[Name]:
    if isinstance(nodes, range):
        return []
    keys = [
        "".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).rstrip(".")
        for name in nodes
    ]
    uses = Counter(keys)
    return [name for name, key in zip(nodes, keys, strict=True) if uses[key] > 1]
