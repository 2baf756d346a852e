"""Chromium on the page, for tests and benchmarks."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NO_CHROMIUM = "needs chromium on the PATH"
# Without these, Chromium tries to reach its maker's servers.
_OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium() -> Iterator[Any]:
    """A headless browser. It is the system's own, as Playwright's would need a download."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


def settle(page: Any) -> None:
    """Wait until the page has shown an answer, and waits for no other."""
    page.wait_for_selector("#verdict[aria-busy]", state="attached")
    page.wait_for_selector("[aria-busy=true]", state="detached")
