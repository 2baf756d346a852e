"""`fastsep batch`."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import typer

import fastsep as fs
from fastsep.answers.rows import Answers, members_in
from fastsep.backend.costs import Costs
from fastsep.backend.query import QUERIES, Query
from fastsep.backend.request import Request
from fastsep.backend.screening import good_rows
from fastsep.cli import answerfile, options, queryfile
from fastsep.cli.answerfile import Answered
from fastsep.cli.graphfile import Context
from fastsep.cli.options import named
from fastsep.cli.output import counted, note
from fastsep.cli.progress import Work, working
from fastsep.cli.questions import Carried, Questions
from fastsep.core.names import show
from fastsep.core.sets import NodeSets
from fastsep.formats.frames import AnswerColumns, titled
from fastsep.queries.asking import (
    EnsembleLike,
    GraphLike,
    backend_of,
    ensemble_backend_of,
    names_of,
    structure_of,
)
from fastsep.text.reading import InvalidText, is_folder, label, opened
from fastsep.text.writing import replacing

_QUERIES = {str(q.batch_name): q for _, q in sorted(QUERIES.items()) if q.has_rows}
# The rows that are read at a time, and how many such runs may wait. A cluster needs far more rows.
_ROWS_AT_ONCE, _RUNS_AHEAD, _ROWS_FOR_A_CLUSTER = 1 << 18, 6, 1 << 21
# Parquet is read so fast that this many runs may be there before numba has loaded.
_PARQUET_RUNS_AHEAD = 16
# About how many members of answers are in memory at a time.
_MEMBERS_AT_ONCE = 1 << 23

RequestOf = Callable[[dict[str, NodeSets]], Request]

_INCONCLUSIVE = (
    "with feedback, a row without a valid set is no proof that adjustment fails: the criterion is "
    "sufficient, but not known to be necessary."
)


def batch(
    ctx: Context,
    queries: Annotated[
        str,
        typer.Argument(
            metavar="QUERIES",
            help="A table of questions, a folder of Parquet parts, or - for standard input.",
        ),
    ],
    query: Annotated[str, named(f"What each row asks: {', '.join(_QUERIES)}.")] = "is_separated",
    method: Annotated[str | None, named("For searches.")] = None,
    effect: Annotated[str | None, named("total or direct.")] = None,
    criterion: options.Criterion = None,
    rule: Annotated[
        str | None, typer.Option(metavar="N", help="Of do-calculus: 1, 2 or 3.")
    ] = None,
    cost: options.Cost = None,
    output: options.TableOutput = "-",
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Give a bad row its reason, and answer the rest.")
    ] = False,
    answers_only: Annotated[
        bool, typer.Option("--answers-only", help="In Parquet, do not repeat the questions.")
    ] = False,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    parquet: options.Parquet = None,
    queries_encoding: Annotated[
        str | None, named("The questions' text encoding, if need be.")
    ] = None,
) -> None:
    """Answer a table of questions, a row each, and print it as CSV with the answers.

    The table is CSV or Parquet, of any size, with a column for each node argument of the query,
    such as x,y,given. A cell holds a name, or several as A;B or {A, B}. If any row is bad, nothing
    is answered, unless --keep-going is given. Each member of an ensemble answers each row.
    """
    if (asked := _QUERIES.get(query.replace("-", "_"))) is None:
        raise fs.InvalidQuery(f"--query must be one of {', '.join(_QUERIES)}, not {show(query)}")
    typed = {"method": method, "effect": effect, "criterion": criterion, "rule": rule}
    settings = {option: value for option, value in typed.items() if value is not None}
    if option := min(settings.keys() - asked.options.keys(), default=None):
        raise fs.InvalidQuery(f"{asked.name} takes no --{option}")
    if "rule" in asked.options and rule is None:
        raise fs.InvalidQuery(f"{asked.name} needs --rule 1, 2 or 3")
    settings = asked.settle(settings)
    if ctx.path == queries == "-":
        raise fs.InvalidQuery("only one of the graph and the queries can come from standard input")
    if parquet is not None and (keep_going or output != "-"):
        raise fs.InvalidQuery("--parquet takes neither --output nor --keep-going")
    form = answerfile.form_of(output, ctx.json, [ctx.path, queries])
    if answers_only and form != "parquet":
        raise fs.InvalidQuery("--answers-only needs an --output that ends in .parquet")
    content = ctx.graph if parquet is not None else ctx.content
    names, given_costs = names_of(content), ctx.typed.costs(cost)
    costs = None if given_costs is None else Costs.of(names, given_costs)

    def request_of(columns: dict[str, NodeSets]) -> Request:
        request = Request.of(asked, len(columns["x"]), columns, settings)
        return request if costs is None else request.with_costs(costs)

    carried: Carried = "none"
    if form == "parquet":
        carried = "others" if answers_only else "all"
    rows = _ROWS_AT_ONCE if scheduler is None else _ROWS_FOR_A_CLUSTER
    try:
        with ExitStack() as stack:
            g = stack.enter_context(options.answering(content, ctx.server, scheduler))
            file = queries if is_folder(queries) else stack.enter_context(opened(queries))
            runs = queryfile.read(file, queries_encoding, asked, names, rows, keep_going, carried)
            if parquet is not None:
                _write_on_cluster(ctx, g, parquet, list(runs), request_of)
                return
            runs = stack.enter_context(closing(_read_ahead(runs, rows)))
            if isinstance(content, fs.Ensemble):
                runs = (each for run in runs for each in run.for_each_member(len(content), rows))
            out = stack.enter_context(replacing(output))
            progress = _Progress(stack.enter_context(working("Answering")))
            parts = progress.count(_answer(g, runs, request_of, threads))
            head = {"query": asked.batch_name, **settings}
            answerfile.write(parts, names, out, form, head, echo=not answers_only)
    except InvalidText as error:
        reason = str(error).replace("`encoding=`, or --encoding", "--queries-encoding")
        raise fs.InvalidQuery(f"{label(queries)}: {reason}") from None
    if progress.bad:
        note(f"no answer for {progress.bad:,} of {counted(progress.rows, 'row')}; see `error`")
    kinds = content.members.kinds if isinstance(content, fs.Ensemble) else (content.kind,)
    if set(kinds) & set(asked.scope.inconclusive):
        note(_INCONCLUSIVE)


def _read_ahead(runs: Iterator[Questions], rows: int) -> Generator[Questions, None, None]:
    """The same runs, of up to that many rows, read on another thread while others are answered."""
    thread = ThreadPoolExecutor(1)
    coming = deque([thread.submit(next, runs, None)])
    try:
        while (run := coming.popleft().result()) is not None:
            ahead = _PARQUET_RUNS_AHEAD if run.source and rows == _ROWS_AT_ONCE else _RUNS_AHEAD
            coming.extend(thread.submit(next, runs, None) for _ in range(ahead - len(coming)))
            yield run
    finally:
        thread.shutdown(cancel_futures=True)


def _answer(
    g: GraphLike | EnsembleLike,
    runs: Iterable[Questions],
    request_of: RequestOf,
    threads: int | None,
) -> Iterator[Answered]:
    """Sets may be as large as the graph, so the rows go in parts, each sized by the one before."""
    most = _MEMBERS_AT_ONCE // (len(names_of(g)) + 1) + 1
    for run in runs:
        # The backend is made inside the loop, so that the next runs are read while numba loads.
        backend = ensemble_backend_of(g) if isinstance(g, EnsembleLike) else backend_of(g)
        graph = g.members if isinstance(g, EnsembleLike) else structure_of(g)
        whole, start = replace(request_of(run.columns), member=run.member), 0
        while True:
            is_test = not whole.query.has_sets
            rows = slice(start, len(run) if is_test else min(start + most, len(run)))
            request = whole.part(rows.start, rows.stop)
            if (errors := None if run.errors is None else run.errors[rows]) is not None:
                request = good_rows(graph, request, errors)
            try:
                answers = backend.answer(request, threads)
            except fs.InvalidQuery as error:
                raise _in_file(error, [run], start) from None
            yield Answered(run, rows, _titled(whole.query, answers), errors)
            if request.rows:
                most = min(
                    4 * most, request.rows * _MEMBERS_AT_ONCE // (members_in(answers) + 1) + 1
                )
            if (start := rows.stop) == len(run):
                break


def _titled(query: Query[Any], answers: Answers) -> AnswerColumns:
    if not isinstance(answers, np.ndarray | NodeSets):
        return titled(answers)
    verdict = "separated" if query.answer.field == "separated" else "valid"
    return {"nodes" if isinstance(answers, NodeSets) else verdict: answers}


def _in_file(error: fs.InvalidQuery, runs: list[Questions], start: int = 0) -> Exception:
    """The error of a row among some runs, by that row's place in the file."""
    if error.row is not None:
        row = start + error.row
        for run in runs:
            if row < len(run):
                return run.error(row, error.reason)
            row -= len(run)
    return error


def _write_on_cluster(
    ctx: Context, g: GraphLike, folder: str, runs: list[Questions], request_of: RequestOf
) -> None:
    columns = {n: NodeSets.concatenate([run.columns[n] for run in runs]) for n in runs[0].columns}
    try:
        ctx.write_parquet(g, folder, request_of(columns))
    except fs.InvalidQuery as error:
        raise _in_file(error, runs) from None


@dataclass
class _Progress:
    """How many rows have been written, and how many of them are bad."""

    work: Work
    rows: int = 0
    bad: int = 0

    def count(self, parts: Iterable[Answered]) -> Iterator[Answered]:
        for part in parts:
            yield part
            self.rows += part.rows.stop - part.rows.start
            self.bad += 0 if part.errors is None else int(np.count_nonzero(part.errors))
            self.work.status = f": {counted(self.rows, 'row')}"
