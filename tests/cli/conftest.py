import io
import json
import sys
from typing import NamedTuple

import pytest

from fastsep.cli import main

DIAGRAM = """dag {
X [exposure] Y [outcome] M [adjusted] U [latent]
X -> M -> Y  X <- A -> "B b" -> Y  P <- U -> Q  P -> Q
}"""


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0
        assert all(line.startswith("fastsep: note: ") for line in self.err.splitlines())
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that a refused command prints."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1)
        return self.err


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in a folder that holds the diagram as `g`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g").write_text(DIAGRAM)

    def run(command, *more, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stopped:
            main([*command.split(), *more])
        return Result(stopped.value.code, *capsys.readouterr())

    return run
