"""`fastsep compile`."""

from typing import Annotated

import typer

from fastsep.cli.output import counted
from fastsep.cli.progress import working

_ONLY_HERE = typer.Option(
    "--this-processor", help="Leave out the code for older and newer processors, which is quicker."
)


def compile(this_processor: Annotated[bool, _ONLY_HERE] = False) -> None:
    """Compile every kernel now, so that no query has to wait.

    They are kept under NUMBA_CACHE_DIR, or else in the user's cache folder. Other users can read
    them, and so can every other processor of this family.
    """
    from fastsep.engine.warm_up import fill_cache

    with working("Compiling") as work:

        def show(done: int, missing: int) -> None:
            work.status = f": {done} of {missing}"

        compiled, total, folder = fill_cache(not this_processor, show)
    print(f"Compiled {counted(compiled, 'kernel')}. All {total} are in {folder}.")
