"""Where runs execute. A runner opens lanes, each of which takes one run at a time."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from halver.harness.config.run import Run
from halver.harness.data.split import Split
from halver.harness.running.outcome import Outcome
from halver.harness.running.worker import Worker

Lane = Callable[[Run, Split, float], Outcome]
MAX_DEFAULT_WORKERS = 8  # Each holds about 400 MB, and beyond this the one process that logs is the bottleneck.


@dataclass(frozen=True, kw_only=True)
class Local:
    """Worker processes on this machine."""

    workers: int | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not (isinstance(self.workers, int) and self.workers > 0):
            raise ValueError(f"workers must be a positive integer or null, not {self.workers!r}")

    def count(self, threads: int) -> int:
        """As many workers as were asked for, or as fill the cores that this process may use."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.workers or max(1, min(cores // threads, MAX_DEFAULT_WORKERS))

    @contextmanager
    def lanes(self, threads: int) -> Iterator[list[Lane]]:
        with ExitStack() as stack:
            yield [stack.enter_context(closing(Worker())) for _ in range(self.count(threads))]
