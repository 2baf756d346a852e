"""What all commands share: the options for reading a graph, and the use of its marks."""

from pathlib import Path

import pytest
import typer

from fastsep.cli import app

QUESTIONS = ["separated", "paths", "separator", "identify", "frontdoor", "instruments"]
QUESTIONS += ["sequential", "rule"]


def test_every_command_takes_the_file_options():
    for name, command in typer.main.get_command(app).commands.items():
        options = {option for parameter in command.params for option in parameter.opts}
        if name not in ("serve", "compile", "learn"):  # these read no graph
            assert {"--kind", "--encoding", "--convention", "--latent", "--selected"} <= options


def test_marks_and_conventions_as_options(run):
    Path("m.csv").write_text(",U,X,Y\nU,0,0,0\nX,1,0,0\nY,1,1,0\n")
    command = "adjust m.csv -x X -y Y --json --convention column_to_row"
    assert run(command).json["sets"] == [["U"]]
    assert run(f"{command} --latent U").json["exists"] is False
    marks = run("info g --json --latent P,Q --selected A").json
    assert (marks["latent"], marks["selected"]) == (["U", "P", "Q"], ["A"])
    assert "did you mean 'U'" in run(f"{command} --latent u").error


@pytest.mark.parametrize("command", QUESTIONS)
def test_a_question_uses_the_marks_or_says_so(run, command):
    result = run(f"{command} g --json")
    assert (result.json["x"], result.json["y"]) == (["X"], ["Y"])
    assert (result.json.get("given") == ["M"]) != ("adjusted mark on {M}" in result.err)
    typed = run(f"{command} g -x X -y Y --json")
    assert not typed.json.get("given") and "adjusted mark on {M} was not used" in typed.err


def test_a_typed_set_replaces_the_adjusted_nodes(run):
    result = run("paths g --json --given", "")
    assert (len(result.json["paths"]), result.err) == (2, "")
    assert len(run("paths g --json").json["paths"]) == 1


def test_marks_that_a_picture_or_a_format_leaves_out(run):
    assert "outcome mark on {Y}" in run("draw g -x A --to dot").err
    result = run("convert - --to edgelist", stdin="dag { a [exposure] a -> b }")
    assert result.status == 0 and "left out: exposure" in result.err


def test_each_file_has_its_own_encoding(run):
    Path("g").write_text("dag { Жизнь -> é }", "utf-8")
    Path("other").write_text("dag { Жизнь -> b }", "cp1251")
    Path("q").write_text("x\nЖизнь\n", "cp1251")
    Path("excel").write_text("x\r\né\r\n", "cp1252")
    ancestors = "--query ancestors --json"
    assert run(f"batch g excel {ancestors}").json["answers"][0]["nodes"] == ["Жизнь", "é"]
    assert run(f"batch g q {ancestors} --queries-encoding cp1251").json["count"] == 1
    assert run(f"batch other - {ancestors} --encoding cp1251", stdin="x\nЖизнь").json["count"] == 1
    Path("q").write_bytes("x\nЖизнь\n".encode("utf-16-le"))
    assert "--queries-encoding" in run("batch g q").error
    assert "--other-encoding" in run("equivalent g q").error
    other = "--other-encoding cp1251 --latent é --other-latent b"
    assert run(f"equivalent g other --json {other}").json["equivalent"]


def test_rs_missing_value_in_a_question_is_not_the_node_na(run):
    Path("g").write_text("dag { a <- NA -> b }")
    questions = '"x","y","given"\n"a","b",NA\n"a","b","NA"\n'
    answers = run("batch g - --json", stdin=questions).json["answers"]
    assert [row["separated"] for row in answers] == [False, True]
