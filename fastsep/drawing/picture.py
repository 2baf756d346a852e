"""A picture, and Graphviz, which renders it."""

import os
import shutil
import subprocess
import sys
import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, cast, get_args

from fastsep.core.errors import FastsepError, InvalidQuery, LimitExceeded
from fastsep.core.names import show
from fastsep.drawing import graphviz
from fastsep.text.writing import write_bytes

PictureFormat = Literal["svg", "png", "pdf", "dot", "gv"]
FORMATS = get_args(PictureFormat)
NO_GRAPHVIZ = "Graphviz is not installed: pip install 'fastsep[draw]'"
MAX_SECONDS = 60


def _graphviz_command() -> list[str] | None:
    """What runs Graphviz: that of the extra `draw`, or else the `dot` on the path."""
    if find_spec("pygraphviz"):
        return [sys.executable, "-P", graphviz.__file__]
    program = shutil.which("dot")
    return [program] if program else None


def can_render(format: str) -> bool:
    """Whether `Picture.render` has what it needs for a format."""
    return format in ("dot", "gv") or _graphviz_command() is not None


def format_of(path: str | os.PathLike[str], format: str | None) -> PictureFormat:
    """The format that is named, or else the one of the file's suffix."""
    format = (format or Path(path).suffix.removeprefix(".")).lower()
    if format not in FORMATS:
        raise InvalidQuery(f"a picture's format is one of {', '.join(FORMATS)}, not {show(format)}")
    return cast(PictureFormat, format)


@dataclass(frozen=True, repr=False)
class Picture:
    """What `draw` gives. A notebook displays it.

    `dot` is its source, and `caption` what it says of the question.
    """

    dot: str
    caption: str

    def render(self, format: PictureFormat = "svg") -> bytes:
        """The content of an SVG, PNG, PDF or DOT file. All but DOT need Graphviz."""
        format, source = format_of("", format), self.dot.encode()
        if format in ("dot", "gv"):
            return source
        if (command := _graphviz_command()) is None:
            raise FastsepError(NO_GRAPHVIZ)
        try:
            done = subprocess.run(
                [*command, f"-T{format}"], input=source, capture_output=True, timeout=MAX_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise LimitExceeded(
                f"Graphviz is past the limit of {MAX_SECONDS} seconds; draw fewer nodes"
            ) from None
        if done.returncode:
            raise FastsepError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def save(self, path: str | os.PathLike[str], format: PictureFormat | None = None) -> Path:
        """Write a file, in the format of its suffix, and return its path.

        Without Graphviz, write the source to that name with `.dot` added, and warn.
        """
        format, path = format_of(path, format), Path(path)
        if can_render(format):
            write_bytes(path, self.render(format))
            return path
        source = self.save(f"{path}.dot")
        warnings.warn(f"wrote {source} and not {path}, as {NO_GRAPHVIZ}", stacklevel=2)
        return source

    def _repr_svg_(self) -> str | None:
        return self.render().decode() if can_render("svg") else None

    def __repr__(self) -> str:
        words = [self.caption, "" if can_render("svg") else f"{NO_GRAPHVIZ}."]
        return f"<Picture: {text}>" if (text := " ".join(filter(None, words))) else "<Picture>"
