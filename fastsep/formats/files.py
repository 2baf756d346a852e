"""`read`, `parse` and `write`."""

from __future__ import annotations

import io
import os
from importlib import import_module
from typing import Any

from fastsep.core.errors import InvalidGraph
from fastsep.formats import registry
from fastsep.graph import Graph
from fastsep.text import decode, label, read_bytes, reported_as, write_bytes


def read(
    path: str | os.PathLike[str],
    format: str | None = None,
    kind: str | None = None,
    *,
    header: bool | None = None,
    encoding: str | None = None,
) -> Graph:
    """The graph in a file, plain or gzipped. The path `"-"` is standard input.

    The format is told from the content and the suffix, unless `format` names it. `kind` says
    what the edges mean, where the file does not. `header` says whether a table's first row holds
    column titles, where that cannot be told. Names in text files are always strings.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.csv")
    ...     _ = path.write_text("From;To\\n001;NA\\n")
    ...     read(path).edges()
    [('001', '->', 'NA')]
    """
    path = os.fspath(path)
    with reported_as(InvalidGraph, label(path)):
        data = read_bytes(path)
        if format == "native" or (not format and registry.is_native(data, path)):
            return Graph.from_structure(_module("native").load(io.BytesIO(data), kind))
        text = decode(data, encoding)
        return _parse(text, format or registry.detect(text, path), kind, header)


def parse(
    text: str, format: str | None = None, kind: str | None = None, *, header: bool | None = None
) -> Graph:
    """The graph that `text` describes, in any text format that `read` takes.

    >>> g = parse("dag { U [latent]; X <- U -> Y; X -> Y }")
    >>> g.edges(), set(g.latent)
    ([('U', '->', 'X'), ('U', '->', 'Y'), ('X', '->', 'Y')], {'U'})
    """
    if not isinstance(text, str):
        raise InvalidGraph(f"parse takes a str, not {type(text).__name__}; read takes a path")
    text = text.removeprefix("\ufeff")
    with reported_as(InvalidGraph):
        return _parse(text, format or registry.detect(text, ""), kind, header)


def write(g: Graph, path: str | os.PathLike[str], format: str | None = None) -> None:
    """Save a graph in the format that the suffix or `format` names. `"-"` is standard output.

    A further `.gz` compresses it. If the format cannot hold something that answers depend on (a
    name, an edge type, the kind, a latent or selection mark), nothing is written.

    >>> import pathlib, tempfile
    >>> g = Graph([("U", "X")], latent="U")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(g, path := pathlib.Path(folder, "g.dot"))
    ...     read(path) == g
    True
    """
    if not isinstance(g, Graph):
        raise InvalidGraph(f"write takes a Graph and then a path, not {type(g).__name__}")
    path = os.fspath(path)
    format = registry.for_writing(format, path)
    if format == "native":
        _module(format).dump(g.structure, file := io.BytesIO())
        write_bytes(path, file.getvalue())
        return
    tabs = format == "edgelist" and registry.suffix(path) == ".tsv"
    lines = _module(format).write(g.structure, **{"delimiter": "\t"} if tabs else {})
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode())


def _parse(text: str, format: str, kind: str | None, header: bool | None) -> Graph:
    module = _module(format)
    if format == "native":
        raise InvalidGraph("the native format is not text; read takes a path")
    if not text or text.isspace():
        raise InvalidGraph("the text is empty, so it holds no graph")
    draft = module.read(text, header) if format in registry.TABLES else module.read(text)
    return Graph.from_structure(draft.finish(kind))


def _module(format: str) -> Any:
    return import_module(f"fastsep.formats.{registry.known(format)}")
