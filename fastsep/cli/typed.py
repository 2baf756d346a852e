"""Sets of nodes as people type them, in options and in the cells of query files."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from unicodedata import is_normalized, normalize

import numpy as np

from fastsep.core.arrays import Bools, Int32s, Int64s
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Names, show

_SEPARATOR = re.compile("[,;|]")
_MEMBER = re.compile(r'\s*+(?:("(?:[^"\\]|\\.)*+")|\'([^\']*+)\'|([^,;|]*+))\s*+(?:[,;|]|\Z)')
_WRAPPED = re.compile(r"\{(.*)\}|\[(.*)\]|c?\((.*)\)", re.DOTALL)
# What R and pandas write for no nodes.
_NOTHING = ("NA", "NULL", "character(0)", "nan", "NaN", "None", "set()")
_UNKNOWN, _BLANK, _NEXT = -1, -2, -3


class TypedSets(dict[str, int | None]):
    """Reads sets of one graph's nodes, and remembers the position that each word stands for.

    To `suggest` the nearest name for an unknown one is slow, and of no use when only trying texts.
    """

    def __init__(self, names: Names, suggest: bool = True) -> None:
        self._names, self._suggest = names, suggest

    def __missing__(self, word: str) -> int | None:
        position = self[word] = self._find(word)
        return position

    def _find(self, text: str) -> int | None:
        """The node of that name. An accent may be joined to its letter, or apart as on macOS."""
        if (found := self._names.find(self._names.from_text(text))) is not None or text.isascii():
            return found
        return self._names.find(normalize("NFD" if is_normalized("NFC", text) else "NFC", text))

    def positions(self, text: str) -> list[int]:
        """The nodes in a text: `A`, `A,B`, `A;B`, `A B`, `{A, "b, c"}`, or none.

        A node's whole name comes first, so names need quotes only where they share a text.
        """
        # Not remembered, as most texts with several names occur only once.
        if text and (whole := self._find(text)) is not None:
            return [whole]
        if text in _NOTHING:
            return []
        if wrapped := _WRAPPED.fullmatch(text.strip()):
            text = wrapped[wrapped.lastindex or 0]
        if '"' not in text and "'" not in text:
            return [v for part in _SEPARATOR.split(text) for v in self._words(part.strip())]
        positions = []
        # The last alternative takes any text, so the matches are end to end.
        for member in _MEMBER.finditer(text):
            if member[3] is not None:
                positions += self._words(member[3].strip())
            else:
                positions.append(self._known(_unescape(member[1]) if member[1] else member[2]))
        return positions

    def split_all(self, texts: list[str]) -> tuple[Int32s, Int64s, Bools]:
        """Read many texts at once, as far as each is just known names between separators.

        Returns the members, how many each text has, and which texts are left for `positions`.
        """
        words = (
            "\0".join(texts).replace(",", ";").replace("|", ";").replace("\0", ";\0;").split(";")
        )
        codes = dict.fromkeys(words, _UNKNOWN)
        for word in codes:
            position = self[word.strip()] if word.strip() else _BLANK
            codes[word] = _UNKNOWN if position is None else position
        codes["\0"] = _NEXT
        members = np.fromiter(map(codes.__getitem__, words), np.int32, len(words))
        owners = np.cumsum(members == _NEXT)
        left = np.fromiter(map(self._names_with_separators.__contains__, texts), bool, len(texts))
        left[owners[members == _UNKNOWN]] = True
        kept = (members >= 0) & ~left[owners]
        return members[kept], np.bincount(owners[kept], minlength=len(texts)), left

    @cached_property
    def _names_with_separators(self) -> set[str]:
        nodes = () if isinstance(self._names.nodes, range) else self._names.nodes
        return set(filter(_SEPARATOR.search, map(str, nodes)))

    def node(self, text: str) -> Name:
        """The node whose whole name a text is."""
        return self._names.nodes[self._known(text)]

    def nodes(self, texts: Iterable[str] | None) -> list[Name]:
        """The nodes in all the values of an option, in the order of the graph."""
        positions = {v for text in texts or () for v in self.positions(text)}
        return [self._names.nodes[v] for v in sorted(positions)]

    def sequence(self, texts: Iterable[str] | None) -> list[Name]:
        """The nodes in all the values of an option, in the order in which they were typed."""
        return [self._names.nodes[v] for text in texts or () for v in self.positions(text)]

    def costs(self, texts: Iterable[str] | None) -> dict[Name, float] | None:
        """The costs in the values of an option, each `NODES=NUMBER`; None if it was not given."""
        costs: dict[Name, float] = {}
        for text in texts or ():
            nodes, _, number = text.rpartition("=")
            try:
                cost = float(number if nodes else "")
            except ValueError:
                raise InvalidQuery(f"a cost is typed as NODE=2.5, not as {show(text)}") from None
            for node in self.sequence([nodes]):
                if costs.setdefault(node, cost) is not cost:
                    raise InvalidQuery(f"{show(node)} is given a cost more than once")
        return costs if texts else None

    def _words(self, part: str) -> list[int]:
        if part and (whole := self[part]) is not None:
            return [whole]
        found = [self[word] for word in part.split()]
        if found and found.count(None) == len(found):
            self._known(part)
        return list(map(self._known, part.split()))

    def _known(self, word: str) -> int:
        if (position := self[word]) is None:
            raise InvalidQuery(self._names.unknown(word, self._suggest))
        return position


def _unescape(string: str) -> str:
    try:
        return str(json.loads(string, strict=False))
    except ValueError:
        raise InvalidQuery(f"{show(string)} has a bad escape; write a backslash as two") from None
