"""fastsep where it is deployed: in a zip file, without a home folder, and under a CPU quota."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import fastsep as fs
from fastsep.engine import threads
from fastsep.kernels.runtime import cache

PACKAGE = Path(fs.__file__).parent
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it imitates a Linux container")


def run(program, folder, env=os.environ):
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_zip_file_shares_compiled_code_only_with_the_same_sources(tmp_path, is_changed):
    with zipfile.ZipFile(tmp_path / "fastsep.zip", "w") as archive:
        for path in PACKAGE.rglob("*.py"):
            archive.write(path, path.relative_to(PACKAGE.parent))
        if is_changed:
            archive.writestr("fastsep/kernels/runtime/added.py", "VERSION = 2")
    program = """
import sys
sys.path.insert(0, "fastsep.zip")
from fastsep.kernels.runtime import cache
print("fastsep.zip" in cache.__file__, cache.SOURCES)
"""
    if not is_changed:
        program += """
import fastsep as fs
assert fs.is_separated(fs.Graph([("a", "b"), ("b", "c")]), "a", "c", "b")
"""
    (is_from_zip, sources), _ = run(program, tmp_path)
    assert is_from_zip == "True"
    assert (sources != cache.SOURCES) == is_changed


@linux_only
def test_without_a_home_folder_kernels_are_compiled_and_nothing_is_written(tmp_path):
    program = """
import pwd
pwd.getpwuid = {}.__getitem__  # as for a user id that has no entry in /etc/passwd
from fastsep.kernels.runtime.jit import kernel

@kernel
def successor(n):
    return n + 1

print(successor(1))
"""
    unset = ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    printed, warning = run(program, tmp_path, env)
    assert printed == ["2"] and not list(tmp_path.iterdir())
    assert "no home folder" in warning and "NUMBA_CACHE_DIR" in warning


V2, V1 = "/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_"


@linux_only
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({V2: "200000 100000\n"}, 2),
        ({V2: "50000 100000\n"}, 1),
        ({V2: "max 100000\n"}, 64),
        ({V2: "12800000 100000\n"}, 64),
        ({f"{V1}quota_us": "250000\n", f"{V1}period_us": "100000\n"}, 3),
        ({f"{V1}quota_us": "-1\n", f"{V1}period_us": "100000\n"}, 64),
        ({}, 64),
    ],
)
def test_threads_keep_to_a_containers_quota(monkeypatch, files, expected):
    def read_text(path):
        if str(path) not in files:
            raise FileNotFoundError(path)
        return files[str(path)]

    fresh = {}  # a copy of the module, since it reads the quota only once
    source = Path(threads.__file__).read_text()
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(os, "register_at_fork", lambda **_: None)
    monkeypatch.setattr(Path, "read_text", read_text)
    exec(source, fresh)
    assert fresh["cores"]() == fresh["_pool"]._max_workers == expected
