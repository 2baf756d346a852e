import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsep as fs
from fastsep.data import estimate_effect

GRAPH = "dag { x [exposure] y [outcome] i -> x -> y; x <- c -> y }"


@pytest.fixture
def frame(run):
    i, c, u, noise = np.random.default_rng(0).normal(size=(4, 400))
    x = c + i + u > 0
    frame = pd.DataFrame({"i": i, "c": c, "x": np.where(x, "drug", "placebo"), "y": x + c + noise})
    frame = frame.round(3).assign(ward=np.arange(400) % 20)
    Path("g").write_text(GRAPH)
    frame.to_csv("data.csv", index=False)
    return frame


def test_the_command_gives_the_librarys_answer(run, frame, server):
    effect = estimate_effect(fs.parse(GRAPH), frame, "x", "y", treated="drug")
    assert run("estimate g data.csv --treated drug") == (0, f"{effect}\n", "")
    frame.to_parquet("data.parquet")
    document = run("estimate g data.parquet --control placebo --json --server", server.address).json
    assert (document["interval"], document["overlap"]) == ([*effect.interval], effect.overlap)
    assert "treated=" in run("estimate g data.csv").error


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("--among treated --seed 3", {"among": "treated", "seed": 3}),
        ("--adjust-for c,i --level 0.8", {"adjust_for": ["c", "i"], "level": 0.8}),
        ("--instrument i --learner linear", {"instrument": "i", "learner": "linear"}),
        ("--cluster ward", {"cluster": "ward"}),
    ],
)
def test_options_reach_the_estimate(run, frame, typed, options):
    effect = estimate_effect(fs.parse(GRAPH), frame, "x", "y", treated="drug", **options)
    assert run(f"estimate g data.csv --treated drug --json {typed}").json["interval"] == [
        *effect.interval
    ]


def test_numbers_as_categories_and_codes_for_missing_values(run, frame):
    coded = frame.assign(x=(frame.x == "drug") * 2, y=frame.y.mask(frame.index < 5, -999))
    coded.to_csv("data.csv", index=False)
    command = "estimate g data.csv --learner linear --json"
    assert "--missing -999" in run(command).error
    plain, turned = (
        run(f"{command} --missing {more}").json for more in ("-999", "y=-999 --treated 0")
    )
    assert (plain["missing_outcomes"], plain["estimate"]) == (5, pytest.approx(-turned["estimate"]))
    assert run(f"{command} --missing y=").json["missing_outcomes"] == 0


def test_the_data_have_an_encoding_of_their_own(run, frame):
    frame.replace("drug", "φάρμακο").to_csv("data.csv", index=False, encoding="cp1253")
    command = "estimate g data.csv --learner linear --treated φάρμακο"
    assert "--data-encoding" in run(f"{command} --data-encoding ascii").error
    assert "φάρμακο" in run(f"{command} --data-encoding cp1253").out


def test_a_ratio_without_an_upper_limit_is_valid_json(run, frame):
    frame.assign(y=(frame.x == "drug") & (frame.y > 2)).to_csv("data.csv", index=False)
    out = run("estimate g data.csv --treated drug --event True --scale ratio --json").out
    document = json.loads(out, parse_constant=pytest.fail)
    assert (document["scale"], document["estimate"], document["interval"][1]) == (
        "ratio",
        None,
        None,
    )
    assert document["interval"][0] > 1 and document["arms"][1]["events"] == 0


def test_propensities_are_saved_with_a_result_and_with_a_refusal(run, frame):
    command = "estimate g data.csv --treated drug --learner linear --propensities p.csv"
    overlap = run(command, "--json").json["overlap"]
    assert pd.read_csv("p.csv").overlaps.mean() == overlap
    assert "fitted no propensities" in run(command, "--instrument", "i").error
    frame.assign(x=frame.x.where(frame.c > 0, "placebo")).to_csv("data.csv", index=False)
    assert "--propensities FILE" in run(command).error
    saved = pd.read_csv("p.csv")
    assert saved.row.tolist() == [*range(1, 401)] and np.mean(saved.overlaps == (frame.c > 0)) > 0.9


def test_incomplete_rows_are_dropped_on_request_from_a_parquet_folder(run, frame):
    frame["c"] = frame.c.mask(frame.c + frame.i > 0.5)
    Path("parts").mkdir()
    for i in range(2):
        frame[i::2].to_parquet(f"parts/part-{i}.parquet", index=False)
    command = "estimate g parts --treated drug --learner linear --json"
    assert "--drop-incomplete" in run(command).error
    assert run(command, "--drop-incomplete").json["dropped"] == frame.c.isna().sum()
    verdicts = [
        run(f"check g parts --json {more}").json["verdict"] for more in ("", "--drop-incomplete")
    ]
    assert verdicts == ["untested", "rejected"]
