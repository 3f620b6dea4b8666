"""Let a task on a Dask worker reuse its memory.

Dask starts workers with MALLOC_TRIM_THRESHOLD_ at 64 kB. glibc then maps and unmaps every temporary array, and the
page faults more than double the solvers' time. The worker's own setting is restored when the last task ends.
"""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
GLIBC_MMAP_BYTES = 128 << 10
KEPT_BYTES = 32 << 20
"""The largest threshold that glibc settles on by itself, when nothing fixes it."""

_lock = threading.Lock()
_tasks: list[None] = []


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Also a decorator. It does nothing in a process that has not fixed glibc's thresholds."""
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not trim.isdigit() or platform.libc_ver()[0] != "glibc":
        yield
        return
    with _lock:
        _tasks.append(None)
        _set_thresholds(trim=2 * KEPT_BYTES, mmap=KEPT_BYTES)
    try:
        yield
    finally:
        with _lock:
            _tasks.pop()
            if not _tasks:
                _set_thresholds(trim=int(trim), mmap=int(os.environ.get("MALLOC_MMAP_THRESHOLD_", GLIBC_MMAP_BYTES)))


def _set_thresholds(*, trim: int, mmap: int) -> None:
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, trim)
    libc.mallopt(M_MMAP_THRESHOLD, mmap)
    libc.malloc_trim(0)
