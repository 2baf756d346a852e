"""Tokens, and errors with a line and a column, for the formats that have a grammar.

The parsers are written by hand, and not generated with lark. They make no tree, so they are faster
and their memory goes with the graph; a command does not wait for a grammar to be compiled; nesting
is refused at the bracket that passes the limit; and they can jump over what has no grammar, such as
a network's tables of numbers, DOT's HTML labels and the code around a graph.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.names import show

MAX_DEPTH = 100
C_COMMENTS = r"//[^\r\n]*+|/\*.*?\*/|(?P<unclosed>/\*)"
# What may stand between the type of a dagitty or DOT graph and its brace: a name, and comments.
_GAP = r"(?:\s|//[^\r\n]{0,200}+|/\*[^*]{0,200}+\*/)*+"
BEFORE_BRACE = rf'\b{_GAP}(?:"(?:[^"\\]|\\.)*+"|[\w.]++)?{_GAP}\{{'


def lexicon(comments: str, **tokens: str) -> re.Pattern[str]:
    """The pattern of a language whose tokens have the given types. Any other sign is a `sign`."""
    types = "|".join(f"(?P<{type}>{pattern})" for type, pattern in tokens.items())
    return re.compile(rf"\s*+(?:{comments}|{types}|(?P<sign>.)|(?P<end>\Z))", re.DOTALL)


class Scanner:
    """A cursor on a text's tokens. `type`, `text` and `at` are those of the next one to take."""

    def __init__(
        self, source: str, pattern: re.Pattern[str], start: int = 0, max_depth: int = MAX_DEPTH
    ) -> None:
        self._max_depth = max_depth
        self.source, self._match, self._depth = source, pattern.match, 0
        self.type = self.text = ""
        self.at = self.previous_end = start
        self.seek(start)

    def switch(self, pattern: re.Pattern[str]) -> None:
        """Scan with another lexicon, from the next token on."""
        self._match = pattern.match
        self.seek(self.previous_end)

    def seek(self, start: int) -> None:
        """Go to the first token from `start` on."""
        self.previous_end = start
        while (found := self._match(self.source, start)) and found.lastgroup is None:
            start = found.end()
        assert found and found.lastgroup  # every lexicon matches any sign, and the end
        self.type = found.lastgroup
        self.text, self.at = found[self.type], found.start(self.type)
        if self.type == "unclosed":
            self.fail("this comment is never closed")

    def take(self) -> str:
        """Move on by one token, and return its text."""
        text = self.text
        self.seek(self.at + len(text))
        return text

    def take_bracketed(self, opening: str, closing: str, finder: re.Pattern[str]) -> str:
        """Take the raw text from this bracket to its match, among the brackets `finder` finds."""
        start, depth = self.at, 0
        for found in finder.finditer(self.source, start):
            depth += (found[0] == opening) - (found[0] == closing)
            if not depth:
                self.seek(found.end())
                return self.source[start : found.end()]
        return self.fail(f"this {opening!r} is never closed")

    def accept(self, text: str) -> bool:
        """Take the next token if it is `text`."""
        if self.text != text:
            return False
        self.take()
        return True

    def expect(self, text: str) -> None:
        """Take the next token, which must be `text`."""
        if not self.accept(text):
            self.expected(repr(text))

    def expected(self, what: str) -> NoReturn:
        """Refuse the next token."""
        found = {"": "the end of the text", '"': "a quote that is never closed"}
        self.fail(f"expected {what}, found {found.get(self.text) or show(self.text)}")

    def fail(self, reason: str, at: int | None = None) -> NoReturn:
        """Refuse the text, at the next token or at the offset `at`."""
        raise InvalidGraph(f"{self._where(self.at if at is None else at)}: {reason}") from None

    @contextmanager
    def nested(self) -> Iterator[None]:
        """One more level of brackets."""
        self._depth += 1
        if self._depth > (most := self._max_depth):
            raise LimitExceeded(f"{self._where(self.at)}: nesting is past the limit of {most}")
        yield
        self._depth -= 1

    @contextmanager
    def locating_errors(self, at: int) -> Iterator[None]:
        """Give the errors of a step that does not scan the line and column of offset `at`."""
        try:
            yield
        except InvalidGraph as error:
            self.fail(str(error), at)

    def _where(self, at: int) -> str:
        line, column = self.source.count("\n", 0, at) + 1, at - self.source.rfind("\n", 0, at)
        return f"line {line}, column {column}"
