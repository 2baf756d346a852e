"""A spinner on standard error, for work that takes long and only on a terminal."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

DELAY_SECONDS = 1.5


class Work:
    """A running step. Its `status` is shown after its title."""

    def __init__(self, title: str) -> None:
        self.title, self.status = title, ""
        self.done = threading.Event()

    def show(self) -> None:
        """Wait, and then keep a spinner up until the work is done."""
        start = time.monotonic()
        if self.done.wait(DELAY_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        spinner, console = Spinner("dots"), Console(stderr=True)
        with Live(spinner, console=console, transient=True, redirect_stdout=False):
            while not self.done.wait(0.1):
                spinner.update(text=f"{self.title}{self.status} ({time.monotonic() - start:.0f} s)")


@contextmanager
def working(title: str, prints: bool = False) -> Iterator[Work]:
    """Run a step. If it `prints` to the same terminal, its output shows the progress."""
    work = Work(title)
    if not sys.stderr.isatty() or (prints and sys.stdout.isatty()):
        yield work
        return
    thread = threading.Thread(target=work.show, daemon=True)
    thread.start()
    try:
        yield work
    finally:
        work.done.set()
        thread.join()
