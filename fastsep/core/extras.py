"""Loading the packages that only some functions need."""

import importlib
from typing import Any

from fastsep.core.errors import FastsepError

ARROW = "'fastsep[arrow]'"


class MissingPackage(FastsepError, ImportError):
    """A function needs a package that is not installed. The message says how to get it."""


def require(module: str, needed_by: str, requirement: str) -> Any:
    """Import `module`, or say that `needed_by` needs `pip install requirement`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingPackage(f"{needed_by} needs {error.name}: pip install {requirement}") from None
