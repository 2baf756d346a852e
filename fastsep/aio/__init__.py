"""Every query for asyncio, on a graph that a server holds.

The arguments, answers, errors and recovery are those of the functions of the same names in
`fastsep` and `fastsep.batch`. Await a query, or read a lazy listing with `async for`. Cancelling a
task cancels its calls.

```python
async with fs.aio.connect("localhost:50051") as client:
    remote = await client.put(g)
    flags = await fs.aio.batch.is_separated(remote, xs, ys, givens)
    async for statement in fs.aio.implied_independencies(remote):
        print(statement)
```
"""

import fastsep as _fs
from fastsep.aio import batch
from fastsep.aio.client import AsyncClient, AsyncGraph, connect
from fastsep.aio.functions import asyncio_form as _asyncio_form
from fastsep.backend.query import QUERIES as _QUERIES

# Type checkers read __init__.pyi, which `make stubs` writes from these functions.
_FUNCTIONS = {name: _asyncio_form(getattr(_fs, name)) for name in _QUERIES if name in _fs.__all__}
__all__ = ["AsyncClient", "AsyncGraph", "batch", "connect"]
__all__ += _FUNCTIONS
globals().update(_FUNCTIONS)
