"""From Python to LLVM's language, which is the same for every processor of a family.

Left to itself, numba optimizes each step and makes machine code of it, and then does both again in
every step that calls it. Here it only translates, and `machine.py` gets a whole kernel at once.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import codegen, compiler, cpu, typed_passes, typing, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import models, register_model

from fastsep.kernels.runtime import integers
from fastsep.kernels.runtime.machine import ENTRY, ENVIRONMENT

# numba's other passes serve arrays, closures, `with` and reference counts, which kernels lack.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = PassManager("kernel")
        for each in _PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class _Unoptimized(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function as numba wrote it, with a list of the libraries that it calls."""

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self._final_module


class _Remembering(types.Function):  # type: ignore[misc]
    """Caches resolved calls: numba would try dozens of templates for every `+` and every index."""

    def __init__(self, templates: tuple[Any, ...]) -> None:
        super().__init__(templates)
        self._signatures: dict[object, Any] = {}

    def get_call_type(self, context: Any, args: Any, kwargs: Any) -> Any:
        key = tuple(args), tuple(dict(kwargs).items())
        if key not in self._signatures:
            self._signatures[key] = super().get_call_type(context, args, kwargs)
        return self._signatures[key]


register_model(_Remembering)(models.OpaqueModel)
_remembering = functools.cache(_Remembering)


class _Typing(typing.BaseContext):  # type: ignore[misc]
    def load_additional_registries(self) -> None:
        self.install_registry(integers.TYPING)  # before numba's own, so that these are chosen

    def resolve_value_type(self, value: Any) -> Any:
        found = super().resolve_value_type(value)
        return _remembering(found.templates) if type(found) is types.Function else found

    def install_registry(self, registry: Any) -> None:
        loader = self._registries.setdefault(registry, templates.RegistryLoader(registry))
        for template in loader.new_registrations("attributes"):
            # These are for arrays and strings, and making one loads all of numba.
            if not issubclass(template, templates._OverloadAttributeTemplate):
                self.insert_attributes(template(self))
        super().install_registry(registry)


class _Target(cpu.CPUContext):  # type: ignore[misc]
    """Numbers, tuples and loops. The rest of what numba knows takes half a second to load."""

    def load_additional_registries(self) -> None:
        from numba.cpython import builtins, iterators, numbers, rangeobj, tupleobj  # noqa: F401

        self.install_registry(integers.LOWERING)

    def get_function(self, function: Any, signature: Any, _firstcall: bool = True) -> Any:
        # What numba has written in Python, such as `min` of floats, it compiles in its own context.
        if isinstance(function, types.Function):
            key = function.get_impl_key(signature.as_function())
            if inspect.isbuiltin(key) and key not in self._defns:
                self._defns[key] = cpu_target.target_context._defns[key]
        return super().get_function(function, signature, _firstcall)

    def post_lowering(self, module: Any, library: Any) -> None:
        """Do nothing. numba would link its allocator here, which kernels do not use."""


@functools.cache
def _target() -> _Target:
    """Kernels have a context of their own, so that other users of numba see no change."""
    return _Target(_Typing())


@functools.cache
def translate(function: Callable[..., Any], arguments: tuple[Any, ...], is_step: bool) -> Any:
    """numba's `CompileResult` for arguments of these types, without machine code."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cfunc_wrapper = flags.release_gil = True
    flags.no_cpython_wrapper = flags.forceinline = is_step
    flags.error_model = "numpy"
    target = _target()
    library = _Unoptimized(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        target.typing_context, target, function, arguments, None, flags, {}, library, _Pipeline
    )


@global_compiler_lock
def module_of(kernel: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """A kernel with all its steps. It exports only `ENTRY` and `ENVIRONMENT`."""
    translated = translate(kernel, arguments, False)
    module, libraries = llvm.parse_assembly(""), [translated.library]
    for library in libraries:
        module.link_in(library._get_module_for_linking(), preserve=True)
        if isinstance(library, _Unoptimized):
            called = dict.fromkeys(library._linking_libraries)
            libraries += [each for each in called if each not in libraries]
    names = translated.fndesc
    exported = {names.llvm_cpython_wrapper_name: ENTRY, names.env_name: ENVIRONMENT}
    for value in (*module.functions, *module.global_variables):
        if value.name in exported:
            value.name = exported[value.name]
        elif not value.is_declaration:
            value.linkage = "internal"
    return module
