"""The lagged graphs of tigramite and pgmpy, read without importing either library."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, as_name, show

Numbered = tuple[int, str, int, int]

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
    return len(array), list(_of_array(array))


def _of_links(links: Mapping[Any, Any]) -> Iterator[Numbered]:
    numbers = range(len(links))
    if set(links) != set(numbers):
        raise InvalidGraph(f"tigramite's links have the keys 0 to N - 1, not {show(list(links))}")
    for j, parents in links.items():
        for entry in parents:
            try:
                (i, time), coefficient = entry[:2] if np.ndim(entry[0]) else (entry, 1)
                is_valid = i in numbers and time <= 0 and time == int(time)
            except (TypeError, ValueError, IndexError):
                is_valid = False
            if not is_valid:
                raise InvalidGraph(
                    f"links[{j}] has {show(entry)}; an entry is (i, -lag) or ((i, -lag), "
                    f"coefficient, function), with i below {len(links)}"
                )
            if coefficient != 0:
                yield int(i), "->", int(j), -int(time)


def _of_array(array: NDArray[Any]) -> Iterator[Numbered]:
    for i, j, lag in np.argwhere(array != "").tolist():
        entry = str(array[i, j, lag])
        said = f"graph[{i}, {j}, {lag}] is {show(entry)}"
        if entry not in _MIRRORED:
            raise InvalidGraph(
                f"{said}, which is no link of a causal model; decide what it is, and write '-->', "
                "'<--', '<->' or '+->'"
            )
        if lag and entry not in _ENTRIES:
            raise InvalidGraph(f"{said}, which points back in time")
        if not lag and array[j, i, 0] != _MIRRORED[entry]:
            raise InvalidGraph(f"{said}, so graph[{j}, {i}, 0] must be {_MIRRORED[entry]!r}")
        for link_type in _ENTRIES.get(entry, ()):
            yield i, link_type, j, lag


def of_pgmpy(model: Any) -> tuple[list[Name], list[tuple[Name, Name, int]], list[Name]]:
    """The variables, the links and the latent variables. See `LaggedGraph.from_pgmpy`."""
    if all(each.__name__ != "DynamicBayesianNetwork" for each in type(model).__mro__):
        raise InvalidGraph(f"expected pgmpy's DynamicBayesianNetwork, not {type(model).__name__}")
    variables = list(dict.fromkeys(as_name(node[0]) for node in model.nodes()))
    # Slice 0 is the start of the process, which an infinite past does not have.
    links = [(u[0], v[0], 1 - u[1]) for u, v in model.edges() if v[1] == 1]
    return variables, links, [node[0] for node in model.latents]
