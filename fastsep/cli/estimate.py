"""`fastsep estimate`."""

from contextlib import suppress
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.cli import datafile, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import print_json, print_lines
from fastsep.cli.typed import TypedSets


def _value(help: str) -> Any:
    return typer.Option(metavar="VALUE", help=help)


def estimate(
    file: GraphFile,
    data: datafile.Data,
    x: options.Exposure = None,
    y: options.Outcome = None,
    treated: Annotated[str | None, _value("The category of x whose effect is meant.")] = None,
    control: Annotated[str | None, _value("The category of x to compare it with.")] = None,
    event: Annotated[str | None, _value("The category of y whose probability is meant.")] = None,
    among: Annotated[str, typer.Option(metavar="WHOM", help="all or treated.")] = "all",
    adjust_for: Annotated[
        list[str] | None, options.nodes("Your own covariates. Default: the optimal set.")
    ] = None,
    instrument: Annotated[
        str | None, typer.Option(metavar="NODE", help="Estimate through this instrument.")
    ] = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="linear, for plain linear regression.")
    ] = None,
    level: Annotated[float, typer.Option(help="The interval's confidence level.")] = 0.95,
    categorical: datafile.Categorical = None,
    continuous: datafile.Continuous = None,
    missing: datafile.Missing = None,
    cluster: datafile.Cluster = None,
    decimal: datafile.Decimal = None,
    data_encoding: datafile.Encoding = None,
    seed: datafile.Seed = 0,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Estimate the effect of x on y from data, with an interval."""
    graph, frame = datafile.load(file, data, cluster, decimal, data_encoding)
    from fastsep.data import estimate_effect

    (xs, ys), names = file.effect(x, y), graph.structure.names
    if len(ys) != 1:
        raise fs.InvalidQuery(f"y must be one node, not {len(ys)}")
    with options.answering(graph, server) as g:
        effect = estimate_effect(
            g,
            frame,
            xs,
            ys[0],
            treated=treated and {v: _category(frame.get(v), treated) for v in xs},
            control=control and {v: _category(frame.get(v), control) for v in xs},
            event=event and _category(frame.get(ys[0]), event),
            among=among,
            adjust_for=TypedSets(names).nodes(adjust_for) if adjust_for else None,
            instrument=instrument and names.from_text(instrument),
            learner=learner,
            level=level,
            seed=seed,
            **datafile.column_options(graph, frame, categorical, continuous, missing, cluster),
        )
    if json:
        formula = effect.formula and str(effect.formula)
        print_json({"x": xs, "y": ys[0], **vars(effect), "formula": formula})
    else:
        print_lines(str(effect).split("\n"))
    if not adjust_for:
        file.note_unused("--adjust-for")


def _category(column: Any, text: str) -> object:
    """The value of a column that some typed text stands for."""
    for value in [] if column is None else column.dropna().unique().tolist():
        if str(value) == text:
            return value
    with suppress(ValueError):
        return float(text)
    return text
