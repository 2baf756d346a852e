import sys
from pathlib import Path

import fastsep as fs


def test_to_a_file_and_to_standard_output(run):
    result = run("draw g -x X -y Y -z M -o why.png")
    assert result == (0, "Wrote why.png. Not separated: the thick path is open.\n", "")
    assert Path("why.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in run("draw g --moral").out


def test_the_options_are_the_librarys(run, server):
    expected = fs.draw(fs.read("g"), given=[], show="adjustment", max_nodes=4, key=False).dot
    command = "draw g --given {} --show adjustment --max-nodes 4 --no-key --to dot"
    assert run(command).out == run(command, "--server", server.address).out == expected


def test_without_graphviz(run, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    status, out, err = run("draw g -o g.svg")
    assert (status, out.startswith("Wrote g.svg.dot."), "fastsep[draw]" in err) == (
        0,
        True,
        True,
    )
    assert Path("g.svg.dot").read_text() == run("draw g").out == fs.draw(fs.read("g")).dot


def test_refusals(run):
    assert "not 'jpg'" in run("draw g -o g.jpg").error
    assert "is the input file" in run("draw g -o g --to dot").error
    assert "did you mean 'X'" in run("draw g -x x -o g.dot").error
    assert not Path("g.dot").exists()
