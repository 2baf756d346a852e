"""What a terminal gets: no control character, and an answer that it can show."""

import io
import sys
from pathlib import Path

import pytest

import fastsep as fs
from fastsep.cli import main

NAME = "a\x1b]0;title\x07\x9b2J"


class Terminal(io.BytesIO):
    def isatty(self):
        return True


@pytest.fixture
def shown(run, monkeypatch):
    def shown(command):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
            patch.setattr(sys, "stdout", stream := io.TextIOWrapper(Terminal(), "utf-8"))
            main(command.split())
        assert stopped.value.code == 0
        return stream.buffer.getvalue().decode()

    return shown


@pytest.mark.parametrize(
    "command",
    [
        "convert g.npz",
        "convert g.npz --to dot",
        "convert g.npz --to edgelist",
        "convert g.npz --to native",
        "transform g.npz cpdag",
        "batch g.npz questions.csv --query find_adjustment_set",
        "adjust g.npz -x x -y y",
        "identify g.npz -x x -y y",
        "factors g.npz",
        "draw g.npz --to dot",
    ],
)
def test_no_control_character_reaches_it(shown, command):
    fs.write(fs.Graph([(NAME, "x"), (NAME, "y"), ("x", "y")]), "g.npz")
    Path("questions.csv").write_text("x,y\nx,y\n")
    text = shown(command)
    assert text.replace("\n", "").replace("\t", "").isprintable()
    assert "title" in text or "native" in command


def test_a_pipe_gets_names_as_they_are(run):
    g = fs.Graph([(NAME, "x")])
    fs.write(g, "g.npz")
    assert fs.parse(run("convert g.npz").out) == g


@pytest.mark.parametrize(
    "command",
    [
        "adjust wide.npz -x x -y y",
        "identify wide.npz -x x -y y",
        "paths wide.npz -x x -y y --limit 1000",
        "separator wide.npz -x a0 -y b1 --include x,y",
        "related wide.npz ancestors -x y",
        "factors wide.npz",
        "convert wide.npz",
        "transform wide.npz cpdag",
    ],
)
def test_a_huge_answer_is_shortened_and_says_so(shown, run, command):
    edges = [
        edge for i in range(600) for edge in ((f"a{i}", "x"), (f"a{i}", f"b{i}"), (f"b{i}", "y"))
    ]
    fs.write(fs.Graph([*edges, ("x", "y")]), "wide.npz")
    command += " --limit 30" if command.startswith("adjust") else ""
    text, whole = shown(command), run(command).out
    assert len(text) < min(20_000, len(whole))
    assert "left out]" in text and "left out]" not in whole
    assert ("Cut off at the limit" in text) == ("Cut off at the limit" in whole)


def test_an_endless_listing_stops(shown):
    fs.write(fs.Graph(nodes=range(2000)), "empty.npz")
    *statements, summary, advice = shown("independencies empty.npz").splitlines()
    assert (len(statements), "Cut off" in summary, "--limit" in advice) == (100, True, True)


def test_a_short_answer_is_the_same_everywhere(shown, run):
    assert shown("adjust g") == run("adjust g").out
