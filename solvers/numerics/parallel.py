"""Threads over fixed blocks.

Work is cut into blocks whose bounds depend on the data alone, BLAS runs on one thread inside each, and
results are combined in order. So no result depends on the number of threads, and a loss written in
plain NumPy is threaded like the built-in ones.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import numba
import scipy.linalg  # noqa: F401  Loads SciPy's BLAS, which the controller must find.
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

LONGEST_RUN = 4  # Items in one task. Their results are held together, and can be d x d matrices.

_count: ContextVar[int] = ContextVar("threads", default=numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use at most `count` threads inside the block. The default is NUMBA_NUM_THREADS, or every core."""
    if count < 1:
        raise ValueError(f"the thread count must be at least 1, got {count}")
    token = _count.set(count)
    try:
        yield
    finally:
        _count.reset(token)


def thread_count() -> int:
    """The most threads that the caller may use."""
    return _count.get()


@cache
def _executor(count: int) -> ThreadPoolExecutor:
    # Workers count one thread, so that a nested `each` runs in place and cannot deadlock.
    return ThreadPoolExecutor(count, "halver", initializer=_count.set, initargs=(1,))


def each(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, on the thread pool."""
    count = _count.get()
    if count == 1 or len(items) < 2:
        return map(function, items)

    def work(run: slice) -> list[Result]:
        return [function(item) for item in items[run]]

    # Each finished task wakes the caller, which takes the GIL from the workers, so long lists go in runs.
    runs = blocks(len(items), min(len(items) // (8 * count), LONGEST_RUN))
    return chain.from_iterable(_executor(count).map(work, runs))


def blocks(length: int, most: int) -> list[slice]:
    """The fewest slices of at most `most` items that cover `length`, of nearly equal sizes."""
    count = max(1, -(-length // max(most, 1)))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


_controller = cache(ThreadpoolController)


class _BlasLimit:
    """Holds BLAS to one thread from the first of any overlapping callers to the last.

    OpenBLAS's limit is the whole process's, and threadpoolctl lets only the thread that set it restore it.
    The first caller need not be the last, so a thread of its own does both.
    """

    def __init__(self) -> None:
        self._lock, self._callers, self._limit = threading.Lock(), 0, ExitStack()
        self._keeper = ThreadPoolExecutor(1, "halver-blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._keeper.submit(lambda: self._limit.enter_context(_one_thread())).result()
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._keeper.submit(self._limit.close).result()


def _one_thread() -> Any:
    return _controller().limit(limits=1, user_api="blas")


_blas_limit = _BlasLimit()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: in the whole process, and in this thread for libraries such as MKL that count so."""
    with _blas_limit, _one_thread():
        yield


def _after_fork() -> None:
    """A child process has none of its parent's threads."""
    global _blas_limit
    _blas_limit = _BlasLimit()
    _executor.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
