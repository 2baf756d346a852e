"""Names and sets in running text."""

import json
import re
from collections.abc import Iterable

from fastsep.core.names import Name, printable

# A name that needs no quotes in a sentence, in a set or in a spreadsheet's cell.
_BARE = re.compile(r"-?\d++|\w[\w./+()'-]*+(?:\[t(?:-\d++)?\])?")


def spell(name: Name, bare: re.Pattern[str] = _BARE) -> str:
    """A name in running text. An unusual one is a JSON string, which the options read back."""
    text = str(name)
    return text if bare.fullmatch(text) else printable(json.dumps(text, ensure_ascii=False))


def spell_list(nodes: Iterable[Name]) -> str:
    """Names with commas between them."""
    return ", ".join(map(spell, nodes))


def spell_set(nodes: Iterable[Name]) -> str:
    """A set in running text. The empty one is `{}`."""
    return "{" + spell_list(nodes) + "}"


def spell_side(nodes: list[Name]) -> str:
    """One node by its name, and several as a set."""
    return spell(nodes[0]) if len(nodes) == 1 else spell_set(nodes)
