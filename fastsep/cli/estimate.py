"""`fastsep estimate`."""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import fastsep as fs
from fastsep.cli import datafile, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import print_json, print_lines
from fastsep.cli.typed import TypedSets
from fastsep.text.writing import write_bytes

if TYPE_CHECKING:
    from fastsep.data import Effect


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
    among: Annotated[
        Literal["all", "treated"], typer.Option(metavar="WHOM", help="all or treated.")
    ] = "all",
    scale: Annotated[
        Literal["difference", "ratio", "odds_ratio"],
        typer.Option(metavar="NAME", help="difference, ratio or odds_ratio."),
    ] = "difference",
    adjust_for: Annotated[
        list[str] | None, options.nodes("Your own covariates. Default: the optimal set.")
    ] = None,
    instrument: Annotated[
        str | None, typer.Option(metavar="NODE", help="Estimate through this instrument.")
    ] = None,
    learner: Annotated[
        Literal["linear"] | None,
        typer.Option(metavar="NAME", help="linear, for plain linear regression."),
    ] = None,
    level: Annotated[float, typer.Option(help="The interval's confidence level.")] = 0.95,
    categorical: datafile.Categorical = None,
    continuous: datafile.Continuous = None,
    missing: datafile.Missing = None,
    drop_incomplete: datafile.DropIncomplete = False,
    cluster: datafile.Cluster = None,
    decimal: datafile.Decimal = None,
    data_encoding: datafile.Encoding = None,
    seed: datafile.Seed = 0,
    propensities: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save each row's propensities and overlap, as CSV."),
    ] = None,
    json: options.Json = False,
) -> None:
    """Estimate the effect of x on y from data, with an interval."""
    graph, frame = datafile.load(file, data, cluster, decimal, data_encoding)
    from fastsep.data import PoorOverlap, estimate_effect

    names = graph.structure.names
    xs, ys = file.effect(x, y)
    if len(ys) != 1:
        raise fs.InvalidQuery(f"y must be one node, not {len(ys)}")
    try:
        with options.answering(graph, file.server) as g:
            effect = estimate_effect(
                g,
                frame,
                xs,
                ys[0],
                treated=treated and {v: _category(frame.get(v), treated) for v in xs},
                control=control and {v: _category(frame.get(v), control) for v in xs},
                event=event and _category(frame.get(ys[0]), event),
                among=among,
                scale=scale,
                adjust_for=TypedSets(names).nodes(adjust_for) if adjust_for else None,
                instrument=instrument and names.from_text(instrument),
                learner=learner,
                level=level,
                drop_incomplete=drop_incomplete,
                seed=seed,
                **datafile.column_options(graph, frame, categorical, continuous, missing, cluster),
            )
    except PoorOverlap as error:
        if propensities:
            _save(error.propensities, propensities)
        raise
    if propensities:
        if effect.propensities is None:
            raise fs.InvalidQuery(f"the method {effect.method!r} fitted no propensities to save")
        _save(effect.propensities, propensities)
    if json:
        print_json({"x": xs, "y": ys[0], **_document(effect)})
    else:
        print_lines(str(effect).split("\n"))
    if not adjust_for:
        file.note_unused("--adjust-for")


def _document(effect: "Effect") -> dict[str, object]:
    def finite(value: float) -> float | None:
        return value if math.isfinite(value) else None  # JSON has no infinity

    document = vars(effect) | {
        "estimate": finite(effect.estimate),
        "interval": [finite(limit) for limit in effect.interval],
        "formula": effect.formula and str(effect.formula),
        "arms": [vars(arm) for arm in effect.arms],
    }
    del document["propensities"]
    return document


def _save(propensities: Any, path: Path) -> None:
    """With a line for each observation in the data, numbered from 1."""
    numbered = propensities.set_axis(range(1, len(propensities) + 1))
    write_bytes(path, numbered.to_csv(index_label="row", lineterminator="\n").encode())


def _category(column: Any, text: str) -> object:
    """The value of a column that some typed text stands for."""
    for value in [] if column is None else column.dropna().unique().tolist():
        if str(value) == text:
            return value
    with suppress(ValueError):
        return float(text)
    return text
