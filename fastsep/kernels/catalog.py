"""Every kernel, with the classes of its arguments, for compiling ahead of the first query."""

import functools
import pkgutil
import typing
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from fastsep.kernels import separation
from fastsep.kernels.flow.network import FlowScratch
from fastsep.kernels.lanes.block import NARROW
from fastsep.kernels.lanes.rows import over_blocks
from fastsep.kernels.local.rows import over_rows
from fastsep.kernels.method import Method
from fastsep.kernels.runtime.jit import Classes, Kernel
from fastsep.kernels.scratch import Scratch

# Separation and adjustment as they are asked by default.
_FIRST_METHODS = [
    separation.IS_SEPARATED,
    separation.IS_AMENABLE,
    separation.ADJUSTS,
    separation.SEPARATOR["minimal"],
]
# Neither those methods nor holding a graph needs a kernel of these modules.
_LATER = (
    "classes",
    "cliques",
    "distances",
    "index.patch",
    "learning",
    "local.listing",
    "local.pair",
    "members",
    "paths",
)


class Variant(NamedTuple):
    """A kernel for arguments of some classes."""

    kernel: Kernel[..., Any]
    classes: Classes


@functools.cache
def variants() -> tuple[Variant, ...]:
    """All of them, in the same order in every process."""
    return tuple(dict.fromkeys(_within(_globals())))


def first_variants() -> list[Variant]:
    """What it takes to hold graphs, and to answer the usual batches on them."""
    later = tuple(f"fastsep.kernels.{name}" for name in _LATER)
    plain = [
        each
        for each in _globals()
        if isinstance(each, Kernel) and not each.function.__module__.startswith(later)
    ]
    return variants_of([*_FIRST_METHODS, *plain])


def variants_of(methods: object) -> list[Variant]:
    """Those that an ordinary batch cannot do without.

    Two steps only save time, and narrow blocks compile faster than a graph that needs them.
    """
    return list(dict.fromkeys(_within(methods, is_whole=False)))


def _globals() -> list[object]:
    modules = pkgutil.walk_packages([str(Path(__file__).parent)], "fastsep.kernels.")
    return [value for each in modules for value in vars(import_module(each.name)).values()]


def _within(value: object, is_whole: bool = True) -> Iterator[Variant]:
    if isinstance(value, Kernel):
        yield _variant(value)
    elif isinstance(value, Method):
        yield _variant(over_rows(value.local), {Scratch: FlowScratch} if value.flows else None)
        for sweep in filter(None, (value.lanes, value.two_step if is_whole else None)):
            yield _variant(over_blocks(sweep))
            if is_whole:
                yield _variant(over_blocks(sweep), NARROW)
        yield from _within(value.by_component if is_whole else None)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _within(each, is_whole)


def _variant(kernel: Kernel[..., Any], subclasses: dict[type, type] | None = None) -> Variant:
    hints = typing.get_type_hints(kernel.function)
    del hints["return"]
    return Variant(kernel, tuple((subclasses or {}).get(each, each) for each in hints.values()))
