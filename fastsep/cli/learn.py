"""`fastsep learn`."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer

import fastsep as fs
from fastsep.cli import datafile, options
from fastsep.cli.output import counted, note, print_json
from fastsep.cli.progress import working
from fastsep.cli.transform import To, format_for, same_file, save
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Name, Names, show
from fastsep.formats.knowledge import read_with_names
from fastsep.formats.registry import WritableFormat

_TESTS: dict[str, Callable[[Any, float], fs.IndependenceTest]] = {
    "fisherz": fs.FisherZ,
    "gsquared": fs.GSquared,
}
_ALGORITHMS = {"pc": fs.pc, "fci": fs.fci}
_TEST_HELP = "fisher-z for linear relations among numbers, or g-squared for categories."


def _number(help: str, least: int) -> object:
    return typer.Option(min=least, metavar="N", help=help)


def learn(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="CSV, Parquet, Excel or Stata, with titles; or -.")
    ],
    test: Annotated[str, options.named(_TEST_HELP)],
    algorithm: Annotated[
        Literal["pc", "fci"], options.named("pc, or fci if causes may be hidden.")
    ] = "pc",
    alpha: Annotated[float, typer.Option(help="The significance level of each test.")] = 0.01,
    knowledge: Annotated[
        str | None, typer.Option(metavar="FILE", help="Tiers and arrows, in Tetrad's format.")
    ] = None,
    max_given: Annotated[int | None, _number("The most nodes that a test is given.", 0)] = None,
    columns: Annotated[options.Texts, options.nodes("Use only these columns.")] = None,
    exclude: Annotated[options.Texts, options.nodes("Leave these columns out.")] = None,
    categorical: Annotated[
        options.Texts, options.nodes("For g-squared: take these columns' values as they are.")
    ] = None,
    missing: datafile.Missing = None,
    drop_incomplete: Annotated[
        bool, typer.Option("--drop-incomplete", help="Leave out the rows with a missing value.")
    ] = False,
    decimal: datafile.Decimal = None,
    data_encoding: datafile.Encoding = None,
    bootstrap: Annotated[int | None, _number("Learn from this many resamples.", 1)] = None,
    seed: Annotated[int, _number("Of the resamples.", 0)] = 0,
    threads: Annotated[int | None, _number("Default: all cores.", 1)] = None,
    scheduler: options.Scheduler = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="An ensemble needs .npz.")
    ] = "-",
    to: To = None,
    json: options.Json = False,
) -> None:
    """Learn a CPDAG or a PAG from data, or an ensemble of them from resamples."""
    make_tests = _TESTS.get(test.lower().replace("-", "").replace("_", ""))
    if make_tests is None:
        raise fs.InvalidQuery(f"--test must be fisher-z or g-squared, not {show(test)}")
    if categorical and make_tests is not fs.GSquared:
        raise fs.InvalidQuery("--categorical goes with --test g-squared")
    format = format_for(data, output, to)
    if bootstrap and (format != "native" or output == "-"):
        raise fs.InvalidQuery("--bootstrap makes an ensemble, so it needs --output FILE.npz")
    if knowledge and same_file(knowledge, output):
        raise fs.InvalidQuery("the output is the knowledge file, whose content would be lost")
    if not Path(output).parent.is_dir():  # or a long run would be lost at its very end
        raise fs.InvalidQuery(f"there is no folder {show(str(Path(output).parent))} for the output")
    if scheduler and not bootstrap:
        raise fs.InvalidQuery("--scheduler goes with --bootstrap")

    frame = _chosen(datafile.read(data, None, decimal, data_encoding), columns, exclude)
    names = Names(frame.columns)
    complete = _complete(frame, TypedSets(names).nodes(categorical), missing, drop_incomplete)
    settings: dict[str, Any] = {
        "knowledge": None if knowledge is None else read_with_names(knowledge, names.from_text),
        "max_given": max_given,
        "threads": threads,
    }
    learner = _ALGORITHMS[algorithm]
    with _warnings_as_notes(), working("Learning") as work:
        settings["progress"] = lambda text: setattr(work, "status", f": {text}")
        tests = make_tests(complete, alpha)
        result: fs.Learned | fs.Ensemble
        if bootstrap:
            with options.dask_client(scheduler) if scheduler else nullcontext() as client:
                result = fs.bootstrap(learner, tests, bootstrap, seed, client=client, **settings)
        else:
            result = learner(tests, **settings)
    if isinstance(result, fs.Ensemble):
        _report_ensemble(result, output, json)
    else:
        _report_graph(result, output, format, json)


def _chosen(frame: Any, columns: options.Texts, exclude: options.Texts) -> Any:
    typed = TypedSets(Names(frame.columns))
    left_out = set(typed.nodes(exclude))
    wanted = typed.nodes(columns) if columns else frame.columns
    return frame[[name for name in wanted if name not in left_out]]


def _complete(
    frame: Any, categorical: list[Name], missing: options.Texts, drop_incomplete: bool
) -> dict[Name, Any]:
    """The columns, once they are sure to hold neither a missing value nor a code for one."""
    from fastsep.data.codes import as_numbers
    from fastsep.data.samples import Dataset

    names = list(frame.columns)
    dataset = Dataset(frame, names, categorical, missing=datafile.missing_codes(frame, missing))
    gaps = {name: (~dataset.is_present(name)).sum() for name in dataset.incomplete(names)}
    if gaps and not drop_incomplete:
        name = max(gaps, key=gaps.__getitem__)
        incomplete = counted((~dataset.complete_rows(names)).sum(), "incomplete row")
        raise fs.InvalidQuery(
            f"column {show(name)} has a missing value in {gaps[name]:,} of its {dataset.rows:,} "
            f"rows; --drop-incomplete leaves out {incomplete}, and --exclude a column"
        )
    sample = dataset.sample(names)
    if sample.dropped:
        note(f"left out {counted(sample.dropped, 'incomplete row')} of {dataset.rows:,}")
    complete = dict(sample.to_frame().items())
    for name in names:
        # A column of numbers was read as text if it had a code such as `*`.
        numbers = as_numbers(complete[name])
        if name not in categorical and not np.isnan(numbers).any():
            complete[name] = numbers
    return complete


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for warning in caught:
        note(str(warning.message))


def _save_or_print(graph: fs.Graph, output: str, format: WritableFormat) -> None:
    """Only the result shows whether the format can hold it, and a long run must not be lost."""
    try:
        save(graph, output, format)
    except fs.InvalidGraph:
        note("the graph cannot be written as asked, so it is printed in dagitty's format")
        save(graph, "-", "dagitty")
        raise


def _report_graph(learned: fs.Learned, output: str, format: WritableFormat, json: bool) -> None:
    if output != "-" or not json:
        _save_or_print(learned.graph, output, format)
    if not json:
        for line in str(learned).splitlines():
            note(line)
        return
    print_json(
        {
            "kind": learned.graph.kind,
            "nodes": list(learned.graph.nodes),
            "edges": learned.graph.edges(),
            "conflicts": [conflict._asdict() for conflict in learned.conflicts],
            "tests": learned.tests,
            "skipped": learned.skipped,
            "cut_short": learned.cut_short,
        }
    )


def _report_ensemble(ensemble: fs.Ensemble, output: str, json: bool) -> None:
    save(ensemble, output, "native")
    unchecked = int((ensemble.kinds == "unchecked").sum())
    if json:
        print_json({"output": output, "members": len(ensemble), "unchecked": unchecked})
    else:
        graphs = counted(len(ensemble), "graph")
        print(f"Wrote {graphs} to {show(output)}. Unchecked among them: {unchecked:,}.")
