"""Node names, and their positions in `g.nodes`."""

from __future__ import annotations

import difflib
import functools
import itertools
import json
import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from typing_extensions import TypeAliasType

from fastsep.core.errors import InvalidGraph, InvalidQuery

Name: TypeAlias = str | int
# A named alias, so that `help` shows its name and not its expansion.
Nodes = TypeAliasType("Nodes", Name | Iterable[Name])
NO_NODES: Nodes = ()  # the default of most node arguments; `is` tests for it quickly
# The rows of a column that could not be read, each with its first value that is no node.
Unread: TypeAlias = dict[int, Any]

# Looking for the nearest name costs microseconds a name, and an error should be quick.
_NAMES_SEARCHED = 50_000
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")

_printer = reprlib.Repr()
_printer.maxstring = _printer.maxother = 80


def show(name: object) -> str:
    """A name as messages quote it: escaped, and cut if long."""
    text = _printer.repr(name.item() if isinstance(name, np.generic) else name)
    # A letter with a combining accent looks the same as the accented letter, but is another name.
    if unicodedata.is_normalized("NFC", text):
        return text
    return text.encode("ascii", "backslashreplace").decode()


def suggestion(name: object, others: Iterable[object]) -> str:
    """A question that offers the likeliest of the others for a misspelt name, if any is near."""
    spelled = {str(other)[:80].lower(): other for other in others}
    nearest = difflib.get_close_matches(str(name)[:80].lower(), spelled, n=1)
    return f"did you mean {show(spelled[nearest[0]])}?" if nearest else ""


def printable(text: str) -> str:
    """The text, with an escape for each character that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def is_name(value: object) -> bool:
    """Whether a node could have this name."""
    return isinstance(value, str | int | np.integer) and not isinstance(value, bool)


def as_name(value: object) -> Name:
    """`value` as a plain `str` or `int`."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    raise InvalidGraph(f"a node name is a str or an int, not {show(value)}")


def each(nodes: object) -> Iterable[Any]:
    """The members of a node argument: one name, or an iterable of names. Text is never split."""
    if type(nodes) in (str, int):
        return (nodes,)
    if isinstance(nodes, (tuple, list)):  # with the above, what most calls pass
        return nodes
    if isinstance(nodes, np.ndarray):
        nodes = nodes.tolist()
    if isinstance(nodes, Iterable) and not isinstance(nodes, str | bytes):
        return nodes
    return (nodes,)


def types_of(values: Iterable[object]) -> set[type]:
    """The types among some values. Where they seldom change, runs are quicker than a set of all."""
    return {each_type for each_type, _ in itertools.groupby(values, type)}


class Names:
    """The distinct names of a graph's nodes, in order. `range(n)` stands for the names 0..n-1.

    `labels` has the text that a picture shows in the place of a name, where a file gave one.
    """

    __slots__ = ("has_integers", "in_arrow", "index", "labels", "nodes")

    def __init__(
        self, nodes: Iterable[Name], types: set[type] | None = None, labels: Mapping[Name, str] = {}
    ) -> None:
        """A caller that has the `types` of the names saves a pass over them."""
        self.labels = labels
        self.nodes: Sequence[Name]
        self.index: Callable[[Any], int]  # the bare look-up, for where speed counts
        self.in_arrow: dict[Any, Any] | None = None  # by type, once `columns.arrow` needs them
        if isinstance(nodes, range) and nodes.start == 0 and nodes.step == 1:
            self.nodes, self.index, self.has_integers = nodes, nodes.index, True
            return
        self.nodes = tuple(nodes)
        types = types or types_of(self.nodes)
        if not types <= {str, int}:
            self.nodes = tuple(map(as_name, self.nodes))
            types = types_of(self.nodes)
        self.has_integers = int in types
        index = dict(zip(self.nodes, itertools.count()))
        if len(index) < len(self.nodes):
            twice = next(name for i, name in enumerate(self.nodes) if index[name] != i)
            raise InvalidGraph(f"two nodes are named {show(twice)}")
        self.index = index.__getitem__

    def __len__(self) -> int:
        return len(self.nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Names, (self.nodes, None, self.labels)

    def find(self, name: object) -> int | None:
        """The position of `name`, or None if no node has it."""
        if isinstance(name, str) and isinstance(self.nodes, range):
            return None  # a range would compare the text with each of its numbers
        try:
            return self.index(name if type(name) in (str, int) else as_name(name))
        except (KeyError, ValueError):
            return None

    def position(self, name: object) -> int:
        """The position of `name`; an unknown one is an error that suggests the nearest."""
        found = self.find(name)
        if found is None:
            raise InvalidQuery(self.unknown(name))
        return found

    def positions(self, nodes: object) -> list[int]:
        """The positions of a node argument."""
        return list(map(self.position, each(nodes)))

    def at(self, positions: Iterable[int]) -> frozenset[Name]:
        """The names at some positions."""
        return frozenset(map(self.nodes.__getitem__, positions))

    def from_text(self, text: str) -> Name:
        """The name that typed text means: itself, or else the integer name that prints as it."""
        if self.has_integers and _INTEGER.fullmatch(text) and self.find(text) is None:
            number = int(text)
            return text if self.find(number) is None else number
        return text

    def unknown(self, name: object, suggest: bool = True) -> str:
        """The message for a name that no node has. To `suggest` the nearest one is slow."""
        if not is_name(name):
            return f"a node name is a str or an int, not {show(name)}"
        message = f"unknown node {show(name)}"
        if isinstance(self.nodes, range):
            return f"{message}; the nodes are the integers in {self.nodes}"
        if not suggest:
            return message
        hint = suggestion(name, itertools.islice(self.nodes, _NAMES_SEARCHED))
        return f"{message}; {hint}" if hint else message


def listed(nodes: object) -> list[Any]:
    """A node argument as a list. A set is sorted, or the hash seed would decide the order."""
    if isinstance(nodes, set | frozenset):
        return sorted(nodes, key=repr)
    return list(each(nodes))


def positions_of(names: Names, marks: Mapping[str, object]) -> dict[str, list[int]]:
    """The positions of the nodes that carry each mark."""
    positions: dict[str, list[int]] = {}
    for mark, nodes in marks.items():
        try:
            positions[mark] = [] if nodes is NO_NODES else names.positions(listed(nodes))
        except InvalidQuery as error:
            raise InvalidGraph(f"{mark}: {error}") from None
    return positions


@functools.lru_cache(64)
def numbered(count: int) -> Names:
    """The names 0..count-1, which graphs of one size share."""
    return Names(range(count))
