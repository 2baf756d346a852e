"""Commands on a graph that the server has, by its alias or its digest."""

import pytest

from tests.servers import until

SMOKING = "dag { Age -> Smoking -> Tar -> Cancer; Age -> Cancer }"


@pytest.fixture
def ask(run, server, tmp_path):
    (tmp_path / "copy").write_text(SMOKING)
    return lambda command, **more: run(command, "--server", server.address, **more)


@pytest.mark.parametrize(
    "command",
    [
        "adjust {} -x Smoking -y Cancer",
        "adjust {} -x Smoking -y Cancer --latent Age --json",
        "independencies {}",
        "info {}",
        "convert {}",
        "draw {} --to dot",
        "equivalent {0} {0}",
        "diff {} copy",
    ],
)
def test_an_alias_answers_as_its_file_does(run, ask, command):
    expected = run(command.format("copy"))
    assert expected.status == 0
    assert ask(command.format("smoking")) == expected


def test_a_digest_names_a_graph_too(ask, client):
    assert ask(f"info {client.aliases()['smoking']} --json").json["nodes"] == 4


def test_a_served_graph_is_not_sent_back(ask, server):
    def calls(rpc):
        return server.metric("fastsep_calls_total", rpc=rpc)

    uploads, tests = calls("PutGraph"), calls("TestSeparation")
    assert ask("batch smoking - -o copy.csv", stdin="x,y\nAge,Tar\n").status == 0
    assert ask("batch smoking - -o copy.csv", stdin="x,y\nAge,Tar\n").status == 0  # replaces it
    until(lambda: calls("TestSeparation") >= tests + 2)
    assert calls("PutGraph") == uploads


def test_a_file_of_that_name_comes_first(ask, tmp_path):
    (tmp_path / "smoking").write_text("dag { A -> B }")
    assert ask("info smoking --json").json["nodes"] == 2


def test_refusals(run, ask):
    assert "no such file, and on the server" in (error := ask("info smokin").error)
    assert "aliases: 'smoking'" in error
    assert "server" not in ask("info models/smoking").error
    assert "server" not in run("info smoking").error
    assert "--kind is for reading a file" in ask("info smoking --kind mag").error
    assert "--window is for reading a file" in ask("info smoking --window 0").error
