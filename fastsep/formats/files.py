"""`read`, `parse` and `write`."""

import io
import os
from typing import Any

from fastsep.core.errors import InvalidGraph
from fastsep.core.extras import ARROW, require
from fastsep.core.loading import load
from fastsep.core.members import Members
from fastsep.core.names import Nodes, positions_of
from fastsep.core.structure import Kind, Structure
from fastsep.formats import registry
from fastsep.formats.registry import Format, WritableFormat
from fastsep.graph.building import finish, with_more_marks
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.stacking import with_marks
from fastsep.interop.adjacency import Convention
from fastsep.interop.builder import GraphBuilder
from fastsep.text.reading import (
    InvalidText,
    decode,
    is_folder,
    label,
    read_bytes,
    reported_as,
    unwrapped,
)
from fastsep.text.writing import write_bytes


def read(
    path: str | os.PathLike[str],
    format: Format | None = None,
    kind: Kind | None = None,
    *,
    header: bool | None = None,
    encoding: str | None = None,
    convention: Convention | None = None,
    latent: Nodes = (),
    selected: Nodes = (),
) -> Graph | Any:
    """The graph in a file, plain or gzipped, or its `Ensemble`. The path `"-"` is standard input.

    The format is told from the content and the suffix, unless `format` names it. `kind` says
    what the edges mean, where the file does not. `header` says whether a table's first row holds
    column titles, where that cannot be told, and `convention` what the numbers of a matrix mean.
    `encoding` is for text that is not UTF-8, UTF-16 or Windows-1252. `latent` and `selected` mark
    nodes, beside those that the file marks. Names in text files are always strings. A folder is
    read as the parts of an edge list in Parquet.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.csv")
    ...     _ = path.write_text("From;To\\n001;NA\\n")
    ...     read(path).edges()
    [('001', '->', 'NA')]
    """
    path = os.fspath(path)
    with reported_as(InvalidGraph, label(path)):
        graph = unfinished(path, format, kind, header, encoding, convention)
        if isinstance(graph, GraphBuilder):
            graph = finish(graph, kind)
        marks = {"latent": latent, "selected": selected}
        if isinstance(graph, Members):
            return Ensemble.from_members(with_marks(graph, positions_of(graph.names, marks)))
        return Graph.from_structure(with_more_marks(graph, marks))


def unfinished(
    path: str,
    format: str | None,
    kind: str | None,
    header: bool | None,
    encoding: str | None,
    convention: str | None,
) -> GraphBuilder | Structure | Members:
    """What a file holds, before the rules of its kind are checked. A native file is checked."""
    return held_in(content_of(path, format), path, format, kind, header, encoding, convention)


def held_in(
    data: bytes | str,
    path: str,
    format: str | None,
    kind: str | None,
    header: bool | None,
    encoding: str | None,
    convention: str | None,
) -> GraphBuilder | Structure | Members:
    """`unfinished`, for what `content_of` gives. Only the suffix of `path` is used."""
    content: GraphBuilder | Structure | Members
    if isinstance(data, bytes) and registry.is_native(data, path, format):
        _refuse_convention(convention, "native")
        content = load("fastsep.formats.native:load")(io.BytesIO(data), kind)
    elif isinstance(data, str) or registry.is_parquet(data, path, format):
        _refuse_convention(convention, "parquet")
        content = load("fastsep.formats.edgelist:with_edges")(parquet_nodes(data, header))
    else:
        content = _parse(decode(data, encoding), path, format, header, convention)
    return content


def parse(
    text: str,
    format: Format | None = None,
    kind: Kind | None = None,
    *,
    header: bool | None = None,
    convention: Convention | None = None,
    latent: Nodes = (),
    selected: Nodes = (),
) -> Graph:
    """The graph that `text` describes, in any text format and with the options of `read`.

    >>> g = parse("dag { U [latent]; X <- U -> Y; X -> Y }")
    >>> g.edges(), set(g.latent)
    ([('U', '->', 'X'), ('U', '->', 'Y'), ('X', '->', 'Y')], {'U'})
    """
    if not isinstance(text, str):
        raise InvalidGraph(f"parse takes a str, not {type(text).__name__}; read takes a path")
    with reported_as(InvalidGraph):
        graph = finish(_parse(unwrapped(text), "", format, header, convention), kind)
    return Graph.from_structure(with_more_marks(graph, {"latent": latent, "selected": selected}))


def write(
    g: Graph | Ensemble,
    path: str | os.PathLike[str],
    format: WritableFormat | None = None,
    *,
    convention: Convention | None = None,
) -> None:
    """Save a graph in the format that the suffix or `format` names. `"-"` is standard output.

    A further `.gz` compresses it. If the format cannot hold something that answers depend on (a
    name, an edge type, the kind, a latent or selection mark), nothing is written. An ensemble
    needs the native format. `format="matrix"`, or a `convention`, writes an adjacency matrix as a
    table with the names of its rows and columns.

    >>> import pathlib, tempfile
    >>> g = Graph([("U", "X")], latent="U")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(g, path := pathlib.Path(folder, "g.dot"))
    ...     read(path) == g
    True
    """
    if not isinstance(g, Graph | Ensemble):
        raise InvalidGraph(f"write takes a Graph and then a path, not {type(g).__name__}")
    path = os.fspath(path)
    if convention is not None and format is None and registry.by_suffix(path) in (None, "edgelist"):
        format = "matrix"
    format = registry.for_writing(format, path)
    _refuse_convention(convention, format)
    if format == "native":
        content = g.members if isinstance(g, Ensemble) else g.structure
        load("fastsep.formats.native:dump")(content, file := io.BytesIO())
        write_bytes(path, file.getvalue())
        return
    if isinstance(g, Ensemble):
        raise InvalidGraph(f"the format {format} holds one graph; write an ensemble to a .npz file")
    delimiter = "\t" if registry.suffix(path) == ".tsv" else ","
    options = {"edgelist": (delimiter,), "matrix": (delimiter, convention)}.get(format, ())
    lines = load(f"fastsep.formats.{format}:write")(g.structure, *options)
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode())


def _parse(
    text: str, path: str, format: str | None, header: bool | None, convention: str | None
) -> GraphBuilder:
    if format in ("native", "parquet"):
        raise InvalidGraph(f"the {format} format is not text; read takes a path")
    if not text or text.isspace():
        raise InvalidGraph("the text is empty, so it holds no graph")
    format = format or registry.detect(text, path, is_matrix=convention is not None)
    reader = registry.READERS.get(registry.known(format), f"{format}:read")
    _refuse_convention(convention, format)
    options = {"edgelist": (header,), "matrix": (header, convention)}.get(format, ())
    try:
        builder: GraphBuilder = load(f"fastsep.formats.{reader}")(text, *options)
    except (InvalidGraph, InvalidText):
        if other := registry.other_format(text):
            raise InvalidGraph(other) from None
        raise
    if format in ("dagitty", "tetrad"):  # their users write `--` where they mean it
        builder.arcs_may_be_lines = False
    return builder


def content_of(path: str, format: str | None = None) -> bytes | str:
    """The bytes of a file, or the path itself if it is a folder of Parquet parts."""
    return path if is_folder(path) and format in registry.MAY_BE_PARQUET else read_bytes(path)


def parquet_nodes(data: bytes | str, header: bool | None) -> Any:
    """What `edgelist.read_nodes` gives, for an edge list in Parquet."""
    require("pyarrow", "reading Parquet", ARROW)
    return load("fastsep.formats.parquet:read_nodes")(data, header)


def _refuse_convention(convention: str | None, format: str) -> None:
    if convention is not None and format != "matrix":
        raise InvalidGraph(f"a convention is for an adjacency matrix, but the format is {format}")
