"""Resume tokens: a position in a listing, and a fingerprint of all that decides its items."""

import hashlib
import json

import numpy as np

from fastsep.core.errors import InvalidQuery
from fastsep.core.request import Request
from fastsep.remote.status import CannotResume
from fastsep_server import VERSION


def fingerprint_of(digest: str, request: Request) -> str:
    """Of the server's version, the graph and the question, however the request spelled them."""
    columns = {name: sets.indices for name, sets in request.columns.items()}
    sizes = {name: len(nodes) for name, nodes in columns.items()}
    head = [VERSION, digest, request.query.name, dict(request.options), sizes]
    hashed = hashlib.sha256(json.dumps(head).encode())
    for nodes in columns.values():
        hashed.update(np.ascontiguousarray(nodes, "<i4").data)
    return hashed.hexdigest()[:32]


def token_of(position: int, fingerprint: str) -> str:
    return f"{position}@{fingerprint}"


def position_of(token: str, fingerprint: str) -> int:
    """How many items came before a token of this listing."""
    if not token:
        return 0
    position, at, its_own = token.partition("@")
    if not (at and position.isascii() and position.isdigit() and len(position) < 20):
        raise InvalidQuery("resume_token is not one that a server gave")
    if its_own != fingerprint:
        raise CannotResume(
            "resume_token belongs to another graph, another question, or another version than "
            f"this server's {VERSION}; start the listing again"
        )
    return int(position)
