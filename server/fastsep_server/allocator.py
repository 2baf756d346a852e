"""The memory of this process: tuning it under glibc, and measuring it on Linux."""

import ctypes
import mmap
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX. With one arena, threads reuse the same pages.
_SETTINGS = {-1: 64 * 2**20, -3: 32 * 2**20, -8: 1}


def keep_freed_pages() -> None:
    """Left alone, glibc gives each message's pages back, and the next faults them in again."""
    if _GLIBC:
        for setting, value in _SETTINGS.items():
            _GLIBC.mallopt(setting, value)


def resident_bytes() -> int | None:
    try:
        with open("/proc/self/statm", "rb", buffering=0) as file:
            return int(file.read().split()[1]) * mmap.PAGESIZE
    except OSError:
        return None
