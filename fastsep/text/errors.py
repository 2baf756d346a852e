"""What is raised for a file that cannot be read, and how a message names that file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from fastsep.core.errors import FastsepError, LimitExceeded


class InvalidText(FastsepError, ValueError):
    """The bytes are not text, or the text is not a table. Users see it through `reported_as`."""


def label(path: str | os.PathLike[str]) -> str:
    """What messages call a path."""
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def reported_as(error: type[FastsepError], file: str | None = None) -> Iterator[None]:
    """Raise `InvalidText` as `error`. Both, and `LimitExceeded`, start with `file` if given."""
    try:
        yield
    except (InvalidText, LimitExceeded, error) as raised:
        if file is None and not isinstance(raised, InvalidText):
            raise
        kind = LimitExceeded if isinstance(raised, LimitExceeded) else error
        raise kind(f"{file}: {raised}" if file else str(raised)) from None
