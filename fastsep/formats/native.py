"""The native file: a versioned `.npz` of plain arrays, which is read without pickle.

The array `manifest` holds JSON, and says which of the other arrays is what:

    {"format": "fastsep", "version": 1, "kind": "admg", "nodes": 3, "names": "names",
     "edges": {"->": ["sources0", "targets0"]}, "marks": {"latent": "mark0"},
     "layout": "layout", "digest": "..."}

Names are a JSON list in an array of their own, or null for the integers from 0. A reader refuses
an edge type, mark or kind that it does not know, since that changes what the graph means. It
passes over other keys and arrays, so that what bears on no answer needs no new version.
`native_ensemble.py` has the manifest of an ensemble.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.errors import InvalidGraph
from fastsep.core.members import Members
from fastsep.core.names import Names, show
from fastsep.core.structure import Structure
from fastsep.formats import native_ensemble
from fastsep.graph import validation

VERSION = 1
DIGEST = "[0-9a-f]{64}"
_NAMES_AT_ONCE = 16384  # json holds the interpreter lock, and a server has other calls to answer

# What zipfile, numpy and json raise on bytes that are not what they claim to be.
_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, MemoryError, OSError, RuntimeError),
    *(SyntaxError, TypeError, ValueError, zipfile.BadZipFile, zlib.error),
)


def digest_of(structure: Structure | Members) -> str:
    """A SHA-256 of the kind, the nodes in order, the edges and the marks.

    No answer depends on the layout, so it has no part. Empty edge types and marks are left out, so
    that a digest outlasts the addition of new ones.
    """
    if isinstance(structure, Members):
        return native_ensemble.digest_of(structure, _spelled(structure.names))
    columns = [(t, end) for t, ends in sorted(structure.edges.items()) for end in ends]
    columns = [(name, c) for name, c in columns + sorted(structure.marks.items()) if len(c)]
    head = [structure.kind, len(structure.names), [[name, len(c)] for name, c in columns]]
    digest = hashlib.sha256(json.dumps(head).encode())
    for _, column in columns:
        digest.update(np.ascontiguousarray(column, "<i4").data)
    digest.update(_spelled(structure.names))
    return digest.hexdigest()


def _spelled(names: Names) -> bytes:
    """The names as a JSON list, or nothing for the integers from 0."""
    if isinstance(nodes := names.nodes, range) or not nodes:
        return b""
    runs = (nodes[at : at + _NAMES_AT_ONCE] for at in range(0, len(nodes), _NAMES_AT_ONCE))
    return f"[{','.join(json.dumps(run, separators=(',', ':'))[1:-1] for run in runs)}]".encode()


def dump(content: Structure | Members, file: IO[bytes]) -> None:
    """Write a graph or an ensemble to an open file."""
    if isinstance(content, Members):
        own, arrays = native_ensemble.described(content)
    else:
        own, arrays = _described(content)
    if names := _spelled(content.names):
        arrays["names"] = np.frombuffer(names, np.uint8)
    nodes = {"nodes": len(content.names), "names": "names" if names else None}
    manifest = {"format": "fastsep", **own, **nodes, "digest": digest_of(content)}
    np.savez(file, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8), **arrays)


def _described(structure: Structure) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the manifest says of a graph, and the arrays that it refers to."""
    arrays: dict[str, Any] = {}

    def stored(key: str, array: NDArray[Any]) -> str:
        arrays[key] = array
        return key

    manifest = {
        "version": VERSION,
        "kind": structure.kind,
        "edges": {
            edge_type: [stored(f"sources{i}", sources), stored(f"targets{i}", targets)]
            for i, (edge_type, (sources, targets)) in enumerate(structure.edges.items())
            if len(sources)
        },
        "marks": {
            mark: stored(f"mark{i}", marked)
            for i, (mark, marked) in enumerate(structure.marks.items())
            if len(marked)
        },
        "layout": None if structure.layout is None else stored("layout", structure.layout),
    }
    return manifest, arrays


def load(file: IO[bytes], kind: str | None = None) -> Structure | Members:
    """Read an open file. One that does not match its own digest is refused."""
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            manifest = _manifest(arrays)
            structure = _structure(manifest, arrays)
    except InvalidGraph:
        raise
    except _DAMAGE as error:
        raise InvalidGraph(f"the file is damaged, or is no .npz file: {show(str(error))}") from None
    if digest_of(structure) != manifest.get("digest"):
        raise InvalidGraph("the file is damaged: its graph does not match its digest")
    if isinstance(structure, Members):
        if kind is not None and structure.kinds != (kind,):
            kinds = " or ".join(structure.kinds)
            raise InvalidGraph(f"the file holds an ensemble of kind {kinds}, not {show(kind)}")
        return structure
    if kind in (None, structure.kind):
        return structure
    names, layout = structure.names, structure.layout
    return validation.checked(names, structure.edges, structure.marks, kind, layout)


def _manifest(arrays: Mapping[str, Any]) -> dict[str, Any]:
    manifest = json.loads(arrays["manifest"].tobytes()) if "manifest" in arrays else {}
    if manifest.get("format") != "fastsep":
        raise InvalidGraph("this .npz file holds no graph that fastsep wrote")
    if manifest["version"] not in (VERSION, native_ensemble.VERSION):
        raise InvalidGraph(
            f"the file has format version {show(manifest['version'])}, and this fastsep reads "
            f"versions {VERSION} and {native_ensemble.VERSION}; upgrade fastsep"
        )
    return manifest


def _structure(manifest: Mapping[str, Any], arrays: Mapping[str, Any]) -> Structure | Members:
    key = manifest["names"]
    names = Names(json.loads(arrays[key].tobytes()) if key else range(manifest["nodes"]))
    if manifest["version"] == native_ensemble.VERSION:
        return native_ensemble.members_of(names, manifest, arrays)
    edges = {t: (arrays[u], arrays[v]) for t, (u, v) in manifest["edges"].items()}
    marks = {mark: arrays[marked] for mark, marked in manifest["marks"].items()}
    layout = arrays[key] if (key := manifest["layout"]) else None
    return validation.checked(names, edges, marks, manifest["kind"], layout)
