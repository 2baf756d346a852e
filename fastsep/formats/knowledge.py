"""Tetrad's knowledge file: tiers, and forbidden and required arrows."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from fastsep.core.errors import InvalidQuery, LimitExceeded
from fastsep.core.names import Name, show
from fastsep.graph.knowledge import Arrow, Knowledge
from fastsep.text.reading import label, read_text, reported_as, unix_lines, unwrapped

_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
# Tier numbers count for `-`, so the unused ones are kept as empty tiers.
_TIER = re.compile(r"([0-9]{1,5})([*-]*)(?:[\s,]+(.*))?")
_SPACED_NAME = re.compile(r'"([^"]*)"|([^\s,]+)')
_NAME_BETWEEN_COMMAS = re.compile(r'"([^"]*)"|([^\s,](?:[^,]*[^\s,])?)')
MAX_GROUP_ARROWS = 10_000_000


class _Line(NamedTuple):
    number: int
    text: str

    def error(self, expected: str) -> InvalidQuery:
        return InvalidQuery(f"line {self.number}: expected {expected}, found {show(self.text)}")


def read_knowledge(path: str | os.PathLike[str], *, encoding: str | None = None) -> Knowledge:
    """The `Knowledge` in a file of Tetrad's. Its names are strings, and `*` in one is no wildcard.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "knowledge.txt")
    ...     _ = path.write_text("/knowledge\\naddtemporal\\n1 Age Sex\\n2 Smoking\\n")
    ...     read_knowledge(path).tiers
    (('Age', 'Sex'), ('Smoking',))
    """
    return read_with_names(path, str, encoding)


def read_with_names(
    path: str | os.PathLike[str], name_of: Callable[[str], Name], encoding: str | None = None
) -> Knowledge:
    """`read_knowledge`, where `name_of` gives the node that a text stands for."""
    with reported_as(InvalidQuery, label(path)):
        return _Parser(read_text(path, encoding), name_of).knowledge()


class _Parser:
    def __init__(self, text: str, name_of: Callable[[str], Name]) -> None:
        self._name_of = name_of
        self._name_pattern = _SPACED_NAME
        self._sections: dict[str, list[_Line]] = defaultdict(list)
        section = None
        for number, raw in enumerate(unix_lines(unwrapped(text)).split("\n"), 1):
            line = _Line(number, raw.strip())
            word = line.text.lower()
            if not word or word.startswith(("//", "#")):
                continue
            if word.startswith("/knowledge"):
                if "comma" in word:
                    self._name_pattern = _NAME_BETWEEN_COMMAS
            elif word in _SECTIONS:
                section = self._sections[word]
            elif section is None or word.startswith("tierstructure"):
                raise line.error(f"one of the sections {', '.join(_SECTIONS)}")
            else:
                section.append(line)
        if not self._sections:
            raise InvalidQuery(f"a knowledge file needs a section: {', '.join(_SECTIONS)}")

    def knowledge(self) -> Knowledge:
        groups: dict[int, list[Name]] = defaultdict(list)
        flags: dict[int, str] = defaultdict(str)
        for line in self._sections["addtemporal"]:
            if not (found := _TIER.fullmatch(line.text)):
                raise line.error("a tier's number and then its nodes, such as `1 Age Sex`")
            groups[int(found[1])] += self._names(found[3] or "")
            flags[int(found[1])] += found[2]
        numbers = range(min(groups, default=0), max(groups, default=-1) + 1)
        return Knowledge(
            tiers=[groups[number] for number in numbers],
            required=[*self._arrows("requiredirect"), *self._group_arrows("requiredgroup")],
            forbidden=[*self._arrows("forbiddirect"), *self._group_arrows("forbiddengroup")],
            no_edges_within=[i for i, number in enumerate(numbers) if "*" in flags[number]],
            next_tier_only=[i for i, number in enumerate(numbers) if "-" in flags[number]],
        )

    def _names(self, text: str) -> list[Name]:
        return [self._name_of(quoted or bare) for quoted, bare in self._name_pattern.findall(text)]

    def _arrows(self, section: str) -> Iterator[Arrow]:
        for line in self._sections[section]:
            names = self._names(line.text)
            if len(names) != 2:
                raise line.error("a cause and an effect, such as `Age Smoking`")
            yield names[0], names[1]

    def _group_arrows(self, section: str) -> Iterator[Arrow]:
        """A group is a line of causes and a line of effects."""
        lines = self._sections[section]
        if len(lines) % 2:
            raise lines[-1].error("a line of effects after this line of causes")
        rows = [self._names(line.text) for line in lines]
        groups = list(zip(rows[::2], rows[1::2], strict=True))
        if sum(len(causes) * len(effects) for causes, effects in groups) > MAX_GROUP_ARROWS:
            raise LimitExceeded(
                f"the groups are past the limit of {MAX_GROUP_ARROWS:,} arrows; use tiers"
            )
        for causes, effects in groups:
            yield from ((u, v) for u, v in product(causes, effects) if u != v)
