"""The local backend: check a request once, cut it into slices, and run kernels on threads."""

from importlib import import_module

from fastsep.core.errors import FastsepError

# Before any kernel is defined. numba has the last word, as it reads a settings file too.
if import_module("numba").config.DISABLE_JIT:
    raise FastsepError(
        "numba's compiler is switched off, as by NUMBA_DISABLE_JIT=1, and fastsep's kernels cannot "
        "run as plain Python; unset it, or ask a server through fastsep.connect"
    )
