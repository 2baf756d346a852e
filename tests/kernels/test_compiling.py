"""The compiler and its cache: stale, damaged, shared, unwritable, and on another processor."""

import os
import shutil
import stat
import subprocess
import sys
from itertools import product
from pathlib import Path

import numba
import numpy as np
import pytest

import fastsep as fs
from fastsep.kernels.catalog import first_variants, variants
from fastsep.kernels.runtime import cache, machine
from fastsep.kernels.runtime.jit import kernel

CALLEE = """
from fastsep.kernels.runtime.jit import step

@step
def increment():
    return {}
"""
CALLER = """
from typing import Annotated

from fastsep.kernels.callee import increment
from fastsep.kernels.runtime.bundle import I64, Bundle
from fastsep.kernels.runtime.jit import kernel
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.runtime.word import WordType

class Words(Bundle):
    words: Annotated[Span, WordType(512)]

class Numbers(Bundle):
    numbers: I64

@kernel
def probe(n):
    return n + increment()

@kernel
def unite(w):
    w.words[0] |= w.words[1]

@kernel
def at(a, i):
    return a.numbers[i]
"""
PROGRAM = """
from fastsep.kernels.caller import *
from fastsep.kernels.runtime import machine

made, object_code = [], machine.object_code
machine.object_code = lambda *arguments: made.append(1) or object_code(*arguments)
{}
print(probe(10), "compiled" if made else "loaded")
"""
V2 = "+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3"
V3 = f"{V2},+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"
V4 = f"{V3},+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"
on_x86 = pytest.mark.skipif(len(machine.LEVELS) == 1, reason="only x86-64 has levels")


class Copy:
    """The kernels' runtime with some small kernels, whose sources a test may change."""

    def __init__(self, root):
        self.root, self.cache = root, root / "cache"
        source, kernels = Path(fs.__file__).parent, root / "fastsep/kernels"
        shutil.copytree(source / "kernels/runtime", kernels / "runtime")
        (root / "fastsep/core").mkdir()
        shutil.copy(source / "core/loading.py", root / "fastsep/core")
        (root / "fastsep/__init__.py").touch()
        (kernels / "caller.py").write_text(CALLER)
        self.callee = kernels / "callee.py"
        self.callee.write_text(CALLEE.format(1))

    def start(self, after_import="", umask=-1, **variables):
        return subprocess.Popen(
            [sys.executable, "-B", "-c", PROGRAM.format(after_import)],
            cwd=self.root,
            env=os.environ | {"NUMBA_CACHE_DIR": str(self.cache), **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            umask=umask,
        )

    def run(self, *arguments, **options):
        output, errors = self.start(*arguments, **options).communicate()
        assert errors == ""
        return output.strip()


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_a_change_to_a_callee_in_another_file_is_never_answered_from_the_cache(copy):
    upgrade = f"open({str(copy.callee)!r}, 'w').write({CALLEE.format(2)!r})"
    # The files change under a running program, which must not store its code under their name.
    assert copy.run(upgrade) == "11 compiled"
    assert copy.run() == "12 compiled"
    assert copy.run() == "12 loaded"


def test_a_truncated_file_is_compiled_again_and_replaced(copy):
    copy.run()
    (stored,) = copy.cache.rglob(f"probe-*.{machine.LEVEL}")
    stored.write_bytes(stored.read_bytes()[:-100])
    assert [copy.run(), copy.run()] == ["11 compiled", "11 loaded"]


def test_a_cache_that_cannot_be_written_costs_time_and_is_reported_once(copy):
    copy.cache.write_text("a file in the folder's place, which stops even the superuser")
    output, errors = copy.start("at.entry(Numbers, int)").communicate()
    assert output == "11 compiled\n"
    (line,) = errors.splitlines()
    assert str(copy.cache) in line and "NUMBA_CACHE_DIR" in line


def test_processes_that_share_a_cache_compile_a_kernel_once(copy):
    processes = [copy.start("print(flush=True); input()") for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    outputs = sorted(process.communicate()[0].strip() for process in processes)
    assert outputs == ["11 compiled", "11 loaded", "11 loaded"]


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_everyone_can_read_the_cache_and_only_its_owner_can_write(copy, umask):
    copy.run(umask=umask)
    paths = [copy.cache, *copy.cache.rglob("*")]
    modes = {(p.suffix, stat.filemode(p.stat().st_mode)) for p in paths}
    modes.discard((".lock", "-rw-------"))
    assert modes == {("", "drwxr-xr-x"), (f".{machine.LEVEL}", "-rw-r--r--")}


@on_x86
def test_a_processor_gets_the_highest_level_that_it_has_all_of():
    features = ["", V2, V3, V4, V4.replace("+avx512vl", "-avx512vl"), V4.replace("+sse3", "-sse3")]
    levels = [machine.level_of(each).removeprefix("x86-64") for each in features]
    assert levels == ["", "-v2", "-v3", "-v4", "-v3", ""]


@on_x86
def test_an_older_processor_loads_what_a_newer_one_stored(copy):
    assert copy.run("probe.compile((int,), machine.LEVELS)") == "11 compiled"
    other = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": V2}
    assert copy.run("print(machine.LEVEL)", **other) == "x86-64-v2\n11 loaded"


@on_x86
@pytest.mark.skipif(not shutil.which("objdump"), reason="objdump is not installed")
def test_each_level_has_its_vector_instructions(copy):
    copy.run("unite.compile((Words,), machine.LEVELS)", NUMBA_BOUNDSCHECK="0")
    widest = []
    for level in machine.LEVELS:
        (stored,) = copy.cache.rglob(f"unite-*.{level}")
        (code := copy.root / "unite.o").write_bytes(cache.read(stored))
        text = subprocess.check_output(["objdump", "-d", code], text=True)
        widest.append(next(name for name in ("zmm", "ymm", "xmm") if name in text))
    assert widest == ["xmm", "xmm", "ymm", "zmm"]


def test_with_bounds_checks_a_bad_index_is_an_error(copy):
    ask = "import numpy; a = Numbers(numbers=numpy.arange(3)); print(at(a, 2)); at(a, 3)"
    output, errors = copy.start(ask, NUMBA_BOUNDSCHECK="1").communicate()
    assert output == "2\n" and "IndexError" in errors


def _mixed(a, b, c):
    return 1000 * min(a, b) + 100 * max(a, b, c) + 10 * int(a < c) + int(c in (a, b)) + int(b)


def _halved(a):
    return int(min(a / 2, 9.5))


def test_integers_behave_as_in_python_and_numba_still_serves_others(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    compiled, cases = kernel(_mixed), list(product((-7, 0, 2**40), repeat=3))
    assert [compiled(*case) for case in cases] == [_mixed(*case) for case in cases]
    assert [kernel(_halved)(a) for a in (7, 70)] == [3, 9]
    assert numba.njit(lambda a: min(a.sum(), 2.5) + int(a[1]))(np.arange(3.0)) == 3.5


def test_no_two_kernels_share_a_file():
    names = [(each.kernel.name, each.classes) for each in variants()]
    assert len(set(names)) == len(names)
    assert set(first_variants()) < set(variants())
