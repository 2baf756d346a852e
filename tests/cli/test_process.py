"""What only shows in a process of its own: imports, pipes, locales and terminals."""

import os
import subprocess
import sys

import pytest

from fastsep.cli import progress

FASTSEP = [sys.executable, "-m", "fastsep"]


def modules_after(code):
    code = f"import sys\ntry:\n {code}\nfinally:\n print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", code], input="a -> b", capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_only_what_is_needed_is_imported():
    # Of the server, the commands need only the settings, which are the options of `serve`.
    slow = {"numba", "grpc", "rich", "rustworkx", "fastsep_server.app"}
    command = "from fastsep.cli import main; main({!r}.split())".format
    assert not modules_after("import fastsep") & {*slow, "typer", "fastsep_server"}
    loaded = modules_after(command("info -"))
    assert not loaded & slow
    assert {m for m in loaded if m.startswith("fastsep_server.")} == {"fastsep_server.settings"}
    assert modules_after(command("separated - -x a -y b")) & slow == {"numba"}


@pytest.mark.parametrize("command", ["info", "convert", "independencies"])
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    graph = "dag {" + " ".join(map(str, range(300))) + "}"
    done = subprocess.run(
        [*FASTSEP, command, "-"], input=graph.encode(), stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.parametrize("command", ["info g", "batch g -"])
def test_redirected_output_is_utf_8_in_any_locale(command, tmp_path):
    (tmp_path / "g").write_text("dag { β Größe }", "utf-8")
    env = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [*FASTSEP, *command.split()],
        input="x,y\nβ,Größe".encode(),
        capture_output=True,
        env=env,
        cwd=tmp_path,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "β" in done.stdout.decode() and "Größe" in done.stdout.decode()


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    shown = ""
    with progress.working("Reading") as work:
        for _ in range(500 if terminal else 10):
            work.done.wait(0.02)
            if "Reading" in (shown := shown + capsys.readouterr().err):
                break
    assert ("Reading" in shown) == terminal
