"""The lagged graphs of tigramite and pgmpy, read without importing either library."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, as_name, show

# A link as `(u, type, v, lag)`, with the variables' numbers.
Numbered = tuple[int, str, int, int]
# The index of a mark in tigramite's array: `(i, j, lag)`.
Place = tuple[int, int, int]

# What each of tigramite's entries says from the first variable to the second.
_ENTRIES = {"-->": ("->",), "<->": ("<->",), "+->": ("->", "<->")}
_MIRRORED = {"-->": "<--", "<--": "-->", "<->": "<->", "+->": "<-+", "<-+": "+->"}


def of_tigramite(given: Any) -> tuple[int, list[Numbered]]:
    """The number of variables, and the links. See `LaggedGraph.from_tigramite`."""
    if isinstance(given, Mapping) and "graph" in given:
        given = given["graph"]
    if isinstance(given, Mapping):
        return len(given), list(_of_links(given))
    array = np.asarray(given)
    if array.ndim != 3 or array.shape[0] != array.shape[1] or array.dtype.kind not in "UO":
        raise InvalidGraph(
            "expected tigramite's dict of links, or its graph: an array of text such as '-->', of "
            f"shape (N, N, tau_max + 1); not {array.dtype} of shape {array.shape}"
        )
    marks = {(i, j, lag): str(array[i, j, lag]) for i, j, lag in np.argwhere(array != "").tolist()}
    return len(array), list(_of_marks(marks))


def _of_links(links: Mapping[Any, Any]) -> Iterator[Numbered]:
    """`links[j]` lists the parents of j, or maps each to a mark, as `graph_to_dict` has it."""
    if set(links) != set(range(len(links))):
        raise InvalidGraph(f"tigramite's links have the keys 0 to N - 1, not {show(list(links))}")
    marks: dict[Place, str] = {}
    for j, parents in links.items():
        for entry in parents.items() if isinstance(parents, Mapping) else parents:
            i, lag, value = _parts(entry, j, len(links))
            if isinstance(value, str):
                marks[i, int(j), lag] = value
            elif value != 0:
                yield i, "->", int(j), lag
    # A dict that was written by hand has a link of lag 0 from one side only.
    mirrors = {(j, i, 0): _MIRRORED.get(mark, "") for (i, j, lag), mark in marks.items() if not lag}
    yield from _of_marks(marks | {at: mark for at, mark in mirrors.items() if at not in marks})


def _parts(entry: Any, j: int, count: int) -> tuple[int, int, Any]:
    """An entry's parent, its lag, and its coefficient or mark."""
    try:
        (i, time), value = entry[:2] if np.ndim(entry[0]) else (entry, 1)
        is_number = isinstance(value, Real | np.bool_) and not math.isnan(value)
        is_link = i in range(count) and time <= 0 and time == int(time)
        if is_link and (is_number or isinstance(value, str)):
            return int(i), -int(time), value
    except (TypeError, ValueError, IndexError):
        pass
    raise InvalidGraph(
        f"links[{j}] has {show(entry)}; an entry is (i, -lag), ((i, -lag), coefficient, function) "
        f"or (i, -lag): mark, with i below {count}"
    )


def _of_marks(marks: Mapping[Place, str]) -> Iterator[Numbered]:
    for (i, j, lag), mark in marks.items():
        if not mark:
            continue
        said = f"graph[{i}, {j}, {lag}] is {show(mark)}"
        if mark not in _MIRRORED:
            raise InvalidGraph(
                f"{said}, which is no link of a causal model; decide what it is, and write '-->', "
                "'<--', '<->' or '+->'"
            )
        if lag and mark not in _ENTRIES:
            raise InvalidGraph(f"{said}, which points back in time")
        if not lag and marks.get((j, i, 0)) != _MIRRORED[mark]:
            raise InvalidGraph(f"{said}, so graph[{j}, {i}, 0] must be {_MIRRORED[mark]!r}")
        for link_type in _ENTRIES.get(mark, ()):
            yield i, link_type, j, lag


def of_pgmpy(model: Any) -> tuple[list[Name], list[tuple[Name, Name, int]], list[Name]]:
    """The variables, the links and the latent variables. See `LaggedGraph.from_pgmpy`."""
    if all(each.__name__ != "DynamicBayesianNetwork" for each in type(model).__mro__):
        raise InvalidGraph(f"expected pgmpy's DynamicBayesianNetwork, not {type(model).__name__}")
    variables = list(dict.fromkeys(as_name(node[0]) for node in model.nodes()))
    # Slice 0 is the start of the process, which an infinite past does not have.
    links = [(u[0], v[0], 1 - u[1]) for u, v in model.edges() if v[1] == 1]
    return variables, links, [node[0] for node in model.latents]
