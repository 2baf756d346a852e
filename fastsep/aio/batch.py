"""The queries of `fastsep.batch`, for asyncio."""

from fastsep import batch as _batch
from fastsep.aio.functions import asyncio_form as _asyncio_form

# Type checkers read batch.pyi, which `make stubs` writes from these functions.
__all__ = list(_batch.__all__)
globals().update({name: _asyncio_form(getattr(_batch, name)) for name in __all__})
