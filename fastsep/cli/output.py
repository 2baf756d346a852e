"""Names and lists on standard output, as text that is safe on a terminal or as JSON."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from itertools import islice, pairwise
from typing import Any, TextIO, TypeVar

import numpy as np

from fastsep.core.names import Name, Names, printable
from fastsep.core.sets import NodeSets
from fastsep.text.terminal import MOST_LINES, for_terminal

T = TypeVar("T")


def note(text: str) -> None:
    """Print a remark that is no part of the answer."""
    sys.stdout.flush()
    print_lines([f"fastsep: note: {printable(text)}"], sys.stderr)


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """Print an answer. A terminal gets no control character, and no more than a few screens."""
    stream = stream or sys.stdout
    stream.writelines(f"{line}\n" for line in (for_terminal(lines) if stream.isatty() else lines))


def lines_for_terminal() -> int | None:
    """Where a listing that may never end stops by default: nowhere, unless a terminal gets it."""
    return MOST_LINES // 2 if sys.stdout.isatty() else None


def up_to(limit: int | None, items: Iterable[T]) -> tuple[list[T], bool]:
    """The first items, and whether there are more."""
    found = list(islice(items, limit and limit + 1))
    return found[:limit], limit is not None and len(found) > limit


def list_under(title: str, items: Iterable[str], truncated: bool = False) -> list[str]:
    """The lines of a title and its indented items."""
    lines = [title, *(f"  {item}" for item in items)]
    if truncated:
        lines.append("Cut off at the limit; there are more. Raise --limit.")
    return lines


def spell_bounds(include: Sized, exclude: Sized) -> str:
    """What to add where no set is found, since one may exist beyond the bounds."""
    options = [name for name, nodes in (("--include", include), ("--exclude", exclude)) if nodes]
    return f" within {' and '.join(options)}" if options else ""


def counted(count: int, noun: str) -> str:
    """Such as `1 node` and `1,200 nodes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Speller(dict[int, str]):
    """Writes columns of sets, spelling each node once however many rows hold it."""

    def __init__(self, names: Names, spell: Callable[[Name], str]) -> None:
        self._nodes, self._spell = names.nodes, spell

    def __missing__(self, position: int) -> str:
        text = self[position] = self._spell(self._nodes[position])
        return text

    def rows(self, sets: NodeSets) -> list[str]:
        """The members of each row, with commas between them."""
        members = list(map(self.__getitem__, sets.indices.tolist()))
        if len(members) == len(sets) and np.all(sets.sizes == 1):
            return members
        return [", ".join(members[i:j]) for i, j in pairwise(sets.offsets.tolist())]


class LimitedChunks:
    """Up to `limit` rows of a stream of chunks. Once read, it knows if it was `complete`."""

    def __init__(self, chunks: Iterable[Any], limit: int | None) -> None:
        self._chunks, self._limit = chunks, limit
        self.count, self.complete = 0, True

    def __iter__(self) -> Iterator[Any]:
        for chunk in self._chunks:
            if self._limit is not None and self.count + len(chunk) > self._limit:
                chunk, self.complete = chunk[: self._limit - self.count], False
            self.count += len(chunk)
            if len(chunk):
                yield chunk
            if not self.complete:
                return


def print_json(document: Mapping[str, object]) -> None:
    """Print a small document."""
    print(json.dumps(document))


def print_json_list(
    head: Mapping[str, object],
    key: str,
    chunks: Iterable[Iterable[str]],
    tail: Callable[[], Mapping[str, object]],
) -> None:
    """Print a document around a list of any length, whose items come as chunks of JSON texts."""
    opening, separator = f'{json.dumps(head)[:-1]}, "{key}": [', "\n"
    for chunk in chunks:
        sys.stdout.write(opening + separator + ",\n".join(chunk))
        opening, separator = "", ",\n"
    print(f"{opening}\n], {json.dumps(tail())[1:]}")
