"""Text for a terminal, which would act on control characters, and scroll a long answer away."""

from collections import deque
from collections.abc import Iterable, Iterator

from fastsep.core.names import printable

MOST_LINES = 200
_MOST_CHARACTERS, _LONGEST_LINE = 12_000, 2_000
# An answer's last lines often qualify it: they say that a list was cut off, for example.
_LAST_LINES = 2
_ADVICE = "[A terminal gets a shortened answer. For all of it, use a pipe or a file: `| less`]"


def for_terminal(lines: Iterable[str]) -> Iterator[str]:
    """Lines with their control characters escaped, and shortened with a note on what is left out.

    >>> list(for_terminal(["a\\x1b[2J"]))
    ['a\\\\u001b[2J']
    >>> list(for_terminal(map(str, range(1000))))[-5:-1]
    ['199', '[798 lines left out]', '998', '999']
    """
    lines = iter(lines)
    characters, is_shortened = 0, False
    for count, line in enumerate(lines, 1):
        is_shortened |= len(line) > _LONGEST_LINE
        shown = _shown(line)
        yield shown
        characters += len(shown)
        if count == MOST_LINES or characters > _MOST_CHARACTERS:
            break
    last = deque(enumerate(lines, 1), _LAST_LINES)
    left_out = last[-1][0] - len(last) if last else 0
    if left_out:
        yield f"[{left_out:,} line{'s' if left_out > 1 else ''} left out]"
    yield from (_shown(line) for _, line in last)
    if is_shortened or left_out or any(len(line) > _LONGEST_LINE for _, line in last):
        yield _ADVICE


def _shown(line: str) -> str:
    text = "\t".join(map(printable, line[:_LONGEST_LINE].split("\t")))
    left_out = len(line) - _LONGEST_LINE
    return f"{text} [{left_out:,} more characters left out]" if left_out > 0 else text
