"""XML as a tree whose elements know their line, with entities and deep nesting refused."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import NoReturn
from xml.etree import ElementTree
from xml.parsers import expat

from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.formats.scanner import MAX_DEPTH
from fastsep.text.reading import reported_as


class Element(ElementTree.Element):
    """An element whose tag is in lower case and has no namespace prefix."""

    place = (0, 0)

    def fail(self, reason: str) -> NoReturn:
        """Refuse this element."""
        raise InvalidGraph("line {}, column {}: {}".format(*self.place, reason)) from None

    def locating_errors(self) -> AbstractContextManager[None]:
        """Give the errors of a step this element's line and column."""
        return reported_as(InvalidGraph, "line {}, column {}".format(*self.place))

    def all(self, path: str) -> list[Element]:
        """`findall`, typed."""
        return [found for found in self.findall(path) if isinstance(found, Element)]


def parse(text: str, root: str) -> Element:
    """The tree of a document, whose outermost element must be `root`."""
    parser, builder = expat.ParserCreate("utf-8"), ElementTree.TreeBuilder(Element)
    parser.buffer_text = True
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(tag.rpartition(":")[2].lower())
        if len(open_tags) > MAX_DEPTH:
            line = parser.CurrentLineNumber
            raise LimitExceeded(f"line {line}: nesting is past the limit of {MAX_DEPTH}")
        element = builder.start(open_tags[-1], attributes)
        assert isinstance(element, Element)
        element.place = parser.CurrentLineNumber, parser.CurrentColumnNumber + 1

    def refuse_entity(*_: object) -> None:
        raise InvalidGraph(f"line {parser.CurrentLineNumber}: XML entities are not accepted")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_tags.pop())
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    # A declaration must come first, but pasted text often has empty lines before it.
    body = text.lstrip()
    if body.startswith("<?xml") and (end := body.find("?>") + 2) > 1:
        text = text[: len(text) - len(body)] + " " * end + body[end:]
    try:
        parser.Parse(text.encode(errors="surrogatepass"), True)
    except expat.ExpatError as error:
        where = f"line {error.lineno}, column {error.offset + 1}"
        raise InvalidGraph(f"{where}: not valid XML: {expat.ErrorString(error.code)}") from None
    tree = builder.close()
    assert isinstance(tree, Element)
    if tree.tag != root:
        tree.fail(f"expected <{root}> as the outermost element")
    return tree
