"""Machine code: making it for a level of processor, and loading it.

Code for one exact model of processor could not be shared with other machines. So x86-64 processors
are grouped by their standard levels, each with its vector instructions, and others by their
architecture.
"""

import ctypes
import sys
from typing import Any

import llvmlite.binding as llvm
from numba import _dynfunc
from numba.core import codegen, config
from numba.core.registry import cpu_target

# The function that Python calls, and the variable in which that looks for numba's environment.
ENTRY, ENVIRONMENT = "fastsep_entry", "fastsep_environment"

TRIPLE = llvm.get_process_triple()
_IS_X86 = TRIPLE.startswith("x86_64")
# What each level adds to the one before it.
_X86_LEVELS = {
    "x86-64": "",
    "x86-64-v2": "+cx16 +popcnt +sahf +sse3 +sse4.1 +sse4.2 +ssse3",
    "x86-64-v3": "+avx +avx2 +bmi +bmi2 +f16c +fma +lzcnt +movbe +xsave",
    "x86-64-v4": "+avx512bw +avx512cd +avx512dq +avx512f +avx512vl",
}
LEVELS = tuple(_X86_LEVELS) if _IS_X86 else ("generic",)


def level_of(features: str) -> str:
    """The highest level that a processor can run, given LLVM's list of its features."""
    present, best = set(features.split(",")), LEVELS[0]
    for level in LEVELS[1:]:
        if not present.issuperset(_X86_LEVELS[level].split()):
            break
        best = level
    return best


LEVEL = level_of(
    codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
)


def _machine(level: str) -> Any:
    relocation = "static" if _IS_X86 else "pic" if TRIPLE.startswith("powerpc") else "default"
    return llvm.Target.from_triple(TRIPLE).create_target_machine(
        cpu=level, opt=config.OPT, reloc=relocation, jit=True
    )


def object_code(module: Any, level: str) -> bytes:
    """Optimize a copy of a module, and give it as an object file."""
    module, machine = module.clone(), _machine(level)
    tuning = llvm.create_pipeline_tuning_options(speed_level=config.OPT)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def function_of(code: bytes, name: str) -> Any:
    """Load an object file. It gets a linker of its own, so no two kernels' symbols can clash."""
    _ = cpu_target.target_context  # which tells LLVM where numba's functions in C are
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(LEVEL))
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    environment = _dynfunc.Environment({})
    variable = ctypes.c_void_p.from_address(linker.get_global_value_address(ENVIRONMENT))
    variable.value = id(environment)
    address = linker.get_function_address(ENTRY)
    return _dynfunc.make_function(sys.modules[__name__], name, "", address, environment, linker)
