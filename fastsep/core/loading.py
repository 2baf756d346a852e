"""Importing slow modules at their first use, in a way that a fork cannot cut in two."""

import functools
import os
import pkgutil
import threading
from typing import Any

# Held while code is imported or compiled, and a fork waits for it. The child would otherwise
# inherit locks that are held by a thread that it lacks.
LOADING = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOADING.acquire, after_in_parent=LOADING.release, after_in_child=LOADING.release
    )


@functools.cache
def load(name: str) -> Any:
    """What `"module:attribute"` names."""
    with LOADING:
        return pkgutil.resolve_name(name)
