"""An ensemble in the native file, as version 2. A graph's file stays at version 1.

    {"format": "fastsep", "version": 2, "kind": "ensemble", "members": 500, "nodes": 3,
     "names": "names", "kinds": ["admg", "dag"], "kind_index": "kinds",
     "edges": {"->": ["members0", "sources0", "targets0"]},
     "marks": {"latent": ["marked_members0", "mark0"]}, "digest": "..."}

Each edge and each mark has a row, which starts with its member. Member i is of the kind
`kinds[kind_index[i]]`.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.members import ENSEMBLE, Members
from fastsep.core.names import Names
from fastsep.graph import stacking

VERSION = 2


def digest_of(members: Members, spelled_names: bytes) -> str:
    """A SHA-256 of the nodes in order, and of each member's kind, edges and marks."""
    edges, marks = members.tables
    tables = sorted([*edges.items(), *marks.items()])
    lengths = [[name, len(table[0])] for name, table in tables]
    head = [ENSEMBLE, len(members), len(members.names), members.kinds, lengths]
    digest = hashlib.sha256(json.dumps(head).encode())
    for column in (members.kind_index, *(column for _, table in tables for column in table)):
        digest.update(np.ascontiguousarray(column, "<i4").data)
    digest.update(spelled_names)
    return digest.hexdigest()


def described(members: Members) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the manifest says of the members, and the arrays that it refers to."""
    arrays: dict[str, NDArray[Any]] = {"kinds": members.kind_index}

    def stored(tables: Mapping[str, Any], *titles: str) -> dict[str, list[str]]:
        keys = {name: [f"{title}{i}" for title in titles] for i, name in enumerate(tables)}
        for name, table in tables.items():
            narrow = (column.astype(np.min_scalar_type(column.max())) for column in table)
            arrays.update(zip(keys[name], narrow, strict=True))
        return keys

    edges, marks = members.tables
    manifest = {
        "version": VERSION,
        "kind": ENSEMBLE,
        "members": len(members),
        "kinds": members.kinds,
        "kind_index": "kinds",
        "edges": stored(edges, "members", "sources", "targets"),
        "marks": stored(marks, "marked_members", "mark"),
    }
    return manifest, arrays


def members_of(names: Names, manifest: Mapping[str, Any], arrays: Mapping[str, Any]) -> Members:
    """Read and check what `described` gave."""
    edges, marks = (
        {name: [arrays[key] for key in keys] for name, keys in manifest[part].items()}
        for part in ("edges", "marks")
    )
    kinds, kind_index = manifest["kinds"], arrays[manifest["kind_index"]]
    return stacking.of_tables(names, kinds, kind_index, edges, marks)
