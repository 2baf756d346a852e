"""The graph's file, and the options for reading it, which every command takes."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.cli.options import nodes
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Names
from fastsep.formats.registry import FORMATS
from fastsep.graph.adjacency import CONVENTIONS
from fastsep.graph.builder import with_more_marks


def _named(help: str) -> Any:
    return typer.Option(metavar="NAME", help=help)


@dataclass
class GraphFile:
    """A command's first parameter. `with_file_options` makes an option of each field."""

    path: Annotated[
        str, typer.Argument(metavar="FILE", help="The graph's file, or - for standard input.")
    ]
    format: Annotated[
        str | None, _named(f"The graph's format, if need be: {', '.join(FORMATS)}.")
    ] = None
    kind: Annotated[str | None, _named("What the edges mean, if the file does not say.")] = None
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the graph's table starts with titles."),
    ] = None
    encoding: Annotated[str | None, _named("The graph's text encoding, if need be.")] = None
    convention: Annotated[
        str | None, _named(f"What the numbers of a matrix mean: {', '.join(CONVENTIONS)}.")
    ] = None
    latent: Annotated[list[str] | None, nodes("Mark these as unobserved.")] = None
    selected: Annotated[list[str] | None, nodes("Mark these as selected on.")] = None
    window: Annotated[
        int | None,
        typer.Option(min=0, metavar="P", help="For links with lags: take the times t-P to t."),
    ] = None

    def load_lagged(self) -> fs.LaggedGraph:
        """Read the graph that `--window` is of. `--latent` marks its variables."""
        if self.kind or self.convention or self.format not in (None, "edgelist"):
            raise fs.InvalidQuery(
                "--window reads an edge list, and takes no --kind or --convention"
            )
        with working("Reading the graph"):
            lagged = fs.read_lagged(self.path, header=self.header, encoding=self.encoding)
        latent = [*lagged.latent, *TypedSets(Names(lagged.variables)).nodes(self.latent)]
        return fs.LaggedGraph(lagged.links(), latent, variables=lagged.variables)

    def load(self) -> fs.Graph:
        """Read the graph."""
        if self.window is not None:
            graph = self.load_lagged().window(self.window).structure
            selected = TypedSets(graph.names).nodes(self.selected)
            return fs.Graph.from_structure(with_more_marks(graph, {"selected": selected}))
        with working("Reading the graph"):
            graph = fs.read(
                self.path,
                self.format,
                self.kind,
                header=self.header,
                encoding=self.encoding,
                convention=self.convention,
            ).structure
        typed = TypedSets(graph.names).nodes
        marks = {"latent": typed(self.latent), "selected": typed(self.selected)}
        return fs.Graph.from_structure(with_more_marks(graph, marks))


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it, with the fields of a `GraphFile` in that parameter's place."""
    first, *own = inspect.signature(command).parameters.values()
    if first.annotation is not GraphFile:
        return command
    path, *shared = inspect.signature(GraphFile).parameters.values()

    @wraps(command)
    def run(**values: Any) -> None:
        file = GraphFile(**{each.name: values.pop(each.name) for each in (path, *shared)})
        command(file, **values)

    run.__signature__ = inspect.Signature([path, *own, *shared])  # type: ignore[attr-defined]
    return run
