"""The options that commands share, as the object that a command takes first."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Annotated, Any, TypeVar, cast

import typer

import fastsep as fs
from fastsep.algorithms.explanations import NO_EFFECT
from fastsep.backend.request import Request
from fastsep.cli.options import Json, Server, Texts, answering, named, nodes
from fastsep.cli.output import counted, note, print_json, print_lines
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.cluster.graph import ClusterGraph
from fastsep.core.names import Name, Names, positions_of, show
from fastsep.core.spelling import spell_set
from fastsep.core.structure import Kind
from fastsep.formats.registry import FORMATS, Format
from fastsep.graph.building import with_more_marks
from fastsep.graph.handle import GraphHandle
from fastsep.graph.stacking import with_marks
from fastsep.interop.adjacency import CONVENTIONS, Convention
from fastsep.queries.asking import GraphLike, names_of

T = TypeVar("T")
_Question = tuple[GraphLike, list[Name], list[Name], list[Name]]


@dataclass
class GraphFile:
    """The graph's file, and the nodes that a command takes from its options or the file's marks."""

    path: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="The graph's file, or - for standard input. With --server, also an alias.",
        ),
    ]
    format: Annotated[
        str | None, named(f"The graph's format, if need be: {', '.join(FORMATS)}.")
    ] = None
    kind: Annotated[str | None, named("What the edges mean, if the file does not say.")] = None
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the graph's table starts with titles."),
    ] = None
    encoding: Annotated[str | None, named("The graph's text encoding, if need be.")] = None
    convention: Annotated[
        str | None, named(f"What the numbers of a matrix mean: {', '.join(CONVENTIONS)}.")
    ] = None
    latent: Annotated[Texts, nodes("Mark these as unobserved.")] = None
    selected: Annotated[Texts, nodes("Mark these as selected on.")] = None
    window: Annotated[
        int | None,
        typer.Option(min=0, metavar="P", help="For links with lags: take the times t-P to t."),
    ] = None
    server: Server = None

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
        if isinstance(content := self.content, fs.Ensemble):
            raise fs.InvalidGraph("the file holds an ensemble, and this command takes one graph")
        return content

    @cached_property
    def content(self) -> fs.Graph | fs.Ensemble:
        """The graph or the ensemble, which is read when first needed."""
        if self.window is not None and not self._is_served():
            graph = self.load_lagged().window(self.window).structure
            selected = TypedSets(graph.names).nodes(self.selected)
            return fs.Graph.from_structure(with_more_marks(graph, {"selected": selected}))
        with working("Reading the graph"):
            content = self._download() if self._is_served() else self._read()
        names = names_of(content)
        typed = TypedSets(names).nodes
        marks = {"latent": typed(self.latent), "selected": typed(self.selected)}
        if isinstance(content, fs.Ensemble):
            return fs.Ensemble.from_members(with_marks(content.members, positions_of(names, marks)))
        return fs.Graph.from_structure(with_more_marks(content.structure, marks))

    def _read(self) -> fs.Graph | fs.Ensemble:
        # `read` checks the options itself, and says what it takes.
        return fs.read(
            self.path,
            cast(Format | None, self.format),
            cast(Kind | None, self.kind),
            header=self.header,
            encoding=self.encoding,
            convention=cast(Convention | None, self.convention),
        )

    def _is_served(self) -> bool:
        """Whether the path names no file, and could be an alias or a digest on the server."""
        is_bare_name = self.path != "-" and not os.path.dirname(self.path)
        return self.server is not None and is_bare_name and not os.path.lexists(self.path)

    def _download(self) -> fs.Graph | fs.Ensemble:
        with fs.connect(cast(str, self.server)) as client:
            try:
                served = client.get(self.path)
            except fs.GraphNotFound as error:
                raise fs.GraphNotFound(
                    f"there is no such file, and on the server {error}"
                ) from None
        for option in ("kind", "convention", "window"):
            if getattr(self, option) is not None:
                raise fs.InvalidQuery(f"--{option} is for reading a file, not for a served graph")
        return served.graph if isinstance(served, GraphHandle) else served.ensemble

    @cached_property
    def graph(self) -> fs.Graph:
        """The graph, which is read when first needed."""
        return self.load()

    @cached_property
    def typed(self) -> TypedSets:
        """The reader of the graph's nodes in options."""
        return TypedSets(names_of(self.content))

    def in_order(self, nodes: Iterable[Name]) -> list[Name]:
        """Some nodes, in the order of the graph."""
        return sorted(nodes, key=self.graph.structure.names.position)

    def typed_or_marked(self, typed: Texts, mark: str) -> list[Name]:
        """The nodes of an option, or else those with the mark. Only `adjusted` may have none."""
        if typed:
            return self.typed.nodes(typed)
        marked = self.in_order(getattr(self.graph, mark))
        if not marked and (option := {"exposure": "-x", "outcome": "-y"}.get(mark)):
            raise fs.InvalidQuery(f"the file marks no {mark}, so name one with {option}")
        return marked

    def effect(self, x: Texts, y: Texts) -> tuple[list[Name], list[Name]]:
        """The nodes of `-x` and `-y`."""
        return self.typed_or_marked(x, "exposure"), self.typed_or_marked(y, "outcome")

    def note_unused(self, option: str | None = None, mark: str = "adjusted") -> None:
        """Say that an answer left a mark out, and which option would bring it in."""
        if marked := self.in_order(getattr(self.graph, mark)):
            advice = f"; to use it, pass {option}" if option else ""
            note(f"the file's {mark} mark on {spell_set(marked)} was not used{advice}")


@dataclass
class Context(GraphFile):
    """A graph's file, with ways to ask questions about it and to print the answers."""

    json: Json = False

    @contextmanager
    def answering(self) -> Iterator[GraphLike]:
        """The graph to ask, with a spinner if the answers take long."""
        with answering(self.graph, self.server) as g, working("Answering"):
            yield g

    @contextmanager
    def conditioning(self, x: Texts, y: Texts, given: Texts) -> Iterator[_Question]:
        """The graph to ask, x, y and `--given`.

        The file's adjusted nodes are the default for `--given` only if x and y come from the file
        too.
        """
        xs, ys = self.effect(x, y)
        zs = self.typed.nodes(given) if x or y else self.typed_or_marked(given, "adjusted")
        with self.answering() as g:
            yield g, xs, ys, zs
        if (x or y) and not given:
            self.note_unused("--given")

    def ask(self, query: Callable[..., T], *arguments: object, **options: object) -> T:
        """The answer to one query about the graph."""
        with self.answering() as g:
            return query(g, *arguments, **options)

    def report(self, *lines: str, **document: object) -> None:
        """Print an answer as lines, or as a JSON document."""
        if self.json:
            print_json(document)
        else:
            print_lines(lines)

    def report_effect(self, has_causal_path: bool, *lines: str, **document: object) -> None:
        """Print an answer about an effect. If there is none to estimate, that comes first."""
        opening = [] if has_causal_path else [NO_EFFECT]
        self.report(*opening, *lines, **document, causal_path=has_causal_path)

    def write_parquet(self, g: GraphLike, folder: str, request: Request) -> None:
        """Have a cluster's workers write the answers, and say so."""
        if not isinstance(g, ClusterGraph):
            raise fs.InvalidQuery("--parquet needs --scheduler")
        rows = g.write_request(folder, request)
        line = f"Wrote {counted(rows, 'row')} to Parquet parts in {show(folder)}."
        self.report(line, folder=folder, count=rows)


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it, with an option for each field of its first parameter."""
    first, *own = inspect.signature(command).parameters.values()
    if not (isinstance(first.annotation, type) and issubclass(first.annotation, GraphFile)):
        return command
    path, *shared = inspect.signature(first.annotation).parameters.values()
    shared.sort(key=lambda option: hasattr(GraphFile, option.name))  # the file's options go last

    @wraps(command)
    def run(**values: Any) -> None:
        fields = {each.name: values.pop(each.name) for each in (path, *shared)}
        command(first.annotation(**fields), **values)

    run.__signature__ = inspect.Signature([path, *own, *shared])  # type: ignore[attr-defined]
    return run
