"""A write replaces its file whole or not at all."""

import os
import stat
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import pytest

import fastsep as fs
from fastsep.text.writing import write_bytes

resource = pytest.importorskip("resource")
CHAIN = fs.Graph([(f"node{i}", f"node{i + 1}") for i in range(40)])


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, limits[1]))
    try:
        # A module that is imported meanwhile would leave a cut-off .pyc file for later runs.
        with mock.patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", ["g.csv", "g.csv.gz", "g.npz", "picture.gv"])
@pytest.mark.parametrize("old", [None, b"old"])
def test_a_failed_write_leaves_what_was_there(tmp_path, name, old):
    path = tmp_path / name
    if old:
        path.write_bytes(old)
    save = fs.draw(CHAIN).save if "picture" in name else lambda path: fs.write(CHAIN, path)
    with pytest.raises(OSError, match=name), full_disk():
        save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == ([old] if old else [])


def test_links_and_permissions_stay(tmp_path):
    real, link, plain = tmp_path / ("r" * 250), tmp_path / "link", tmp_path / "plain"
    link.symlink_to(real.name)
    write_bytes(link, b"first")
    plain.touch()
    assert real.stat().st_mode == plain.stat().st_mode
    real.chmod(0o640)
    write_bytes(link, b"second")
    assert link.is_symlink() and real.read_bytes() == b"second"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    end = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    write_bytes(path, b"through")
    assert os.read(end, 99) == b"through" and path.is_fifo()
    os.close(end)


def test_redirected_output_is_added_to(tmp_path):
    (path := tmp_path / "log").write_bytes(b"before ")
    code = "from fastsep.text.writing import write_bytes as w; w('/dev/stdout', b'a'); w('-', b'b')"
    with path.open("ab") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert path.read_bytes() == b"before ab"


@pytest.mark.parametrize("name", ["missing/g.csv", "folder/", "."])
def test_a_path_that_cannot_be_a_file(tmp_path, name):
    with pytest.raises(OSError, match=tmp_path.name):
        write_bytes(f"{tmp_path}/{name}", b"a")
    assert not list(tmp_path.iterdir())
