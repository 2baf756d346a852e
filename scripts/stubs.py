"""Write the type stubs of the modules whose functions are made from the queries' records.

A stub is a print-out of the signatures that the functions have at run time. With --check, a stub
that is out of date is an error.
"""

import importlib
import inspect
import re
import sys
import typing
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from typing_extensions import TypeAliasType

from fastsep.aio.functions import asyncio_signature
from fastsep.answers.rows import PartialAnswers

MODULES = ("fastsep.batch", "fastsep.aio", "fastsep.aio.batch")
HEADER = "# Written by scripts/stubs.py. Run `make stubs` after changing a query.\n"
_QUALIFIED_NAME = re.compile(r"\b((?:fastsep|collections)(?:\.\w+)*)\.(\w+)")


def overloads_of(function: Callable[..., Any]) -> list[Signature]:
    """One signature for each case in which the required arguments or the result differ."""
    if declared := typing.get_overloads(inspect.unwrap(function)):
        return [asyncio_signature(inspect.signature(each, eval_str=True)) for each in declared]
    signature = inspect.signature(function)
    if "table" not in signature.parameters:
        return [signature]
    return [each for case in _by_table(signature) for each in _by_keep_going(case)]


def _by_table(signature: Signature) -> Iterator[Signature]:
    """Without a table, the required columns must be arguments. With one, they may be in it."""
    yield _with(signature, "table", annotation=None)
    for parameter in reversed(list(signature.parameters.values())):
        if str(parameter.annotation) == "NodeColumn":
            signature = _with(signature, parameter.name, default=...)
    yield _with(signature, "table", default=Parameter.empty)


def _by_keep_going(signature: Signature) -> Iterator[Signature]:
    yield _with(signature, "keep_going", annotation=Literal[False])
    partial = _with(signature, "keep_going", annotation=Literal[True], default=Parameter.empty)
    yield partial.replace(return_annotation=PartialAnswers)
    either = _with(signature, "keep_going", default=Parameter.empty)
    yield either.replace(return_annotation=signature.return_annotation | PartialAnswers)


def _with(signature: Signature, name: str, **changes: Any) -> Signature:
    parameters = signature.parameters.values()
    changed = [each.replace(**changes) if each.name == name else each for each in parameters]
    return signature.replace(parameters=changed)


def _aliases_in(annotation: Any) -> Iterator[TypeAliasType]:
    if isinstance(annotation, TypeAliasType):
        yield annotation
    for part in typing.get_args(annotation):
        yield from _aliases_in(part)


def stub_of(module: ModuleType) -> str:
    """The text of a module's stub."""
    imports = {"from typing import Any, Literal, Optional, Union, overload"}
    lines = []
    for name in sorted(module.__all__):
        value = getattr(module, name)
        if getattr(value, "__module__", None) != module.__name__:
            home = getattr(value, "__module__", module.__name__)
            imports.add(f"from {home} import {name} as {name}")
            continue
        keyword = "async def" if inspect.iscoroutinefunction(value) else "def"
        signatures = overloads_of(value)
        for signature in signatures:
            annotations = [each.annotation for each in signature.parameters.values()]
            for annotation in (*annotations, signature.return_annotation):
                imports |= {f"from {a.__module__} import {a}" for a in _aliases_in(annotation)}
            text = str(signature).replace("= Ellipsis", "= ...").replace("NoneType", "None")
            imports |= {f"from {home} import {n}" for home, n in _QUALIFIED_NAME.findall(text)}
            text = _QUALIFIED_NAME.sub(r"\2", text)
            decorator = "@overload\n" if len(signatures) > 1 else ""
            lines.append(f"{decorator}{keyword} {name}{text}: ...")
    return "\n".join([HEADER, *sorted(imports), "", *lines, ""])


def main() -> None:
    for module in map(importlib.import_module, MODULES):
        path = Path(inspect.getfile(module)).with_suffix(".pyi")
        stub = stub_of(module)
        if "--check" not in sys.argv:
            path.write_text(stub, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != stub:
            sys.exit(f"{path} is out of date: run make stubs")


if __name__ == "__main__":
    main()
