"""Time and peak memory, of a call in this process and of a whole process."""

import ctypes
import gc
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from threadpoolctl import threadpool_limits

from halver.harness.timing import clocked, repeated, warmed
from halver.solvers import threads

MEGABYTE = 1e6
HALVER = (sys.executable, "-m", "halver.harness.cli")

# A child's recorded peak starts at its parent's size, so the command is started from a small process.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float  # a call's peak above what was resident before it, or a process's peak; NaN if unknown
    result: Any


def timed(call: Callable[[], Any], *, runs: int = 3, within: float = 1.0) -> Timing:
    """The median time of up to `runs` warm calls, stopping once they have taken `within` seconds."""

    def measured() -> Timing:
        before = _reset_peak()
        seconds, result = clocked(call)
        return Timing(seconds, max(_status("VmHWM") - before, 0.0), result)

    first = warmed(measured)
    return replace(first, seconds=median(repeated(call, first.seconds, runs=runs, within=within)))


def timed_process(
    command: Sequence[object], *, runs: int = 1, cwd: Path | None = None, env: Mapping[str, str] = {}
) -> Timing:
    """The median wall time of a command, its peak resident memory and its output."""
    times = []
    for _ in range(runs):
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True, cwd=cwd, env={**os.environ, **env})
        if done.returncode:
            raise ValueError(f"{' '.join(map(str, command))} failed: {done.stderr.strip()[-2000:]}")
        output, _, figures = done.stdout.rstrip().rpartition("\n")
        seconds, peak = map(float, figures.split())
        times.append(seconds)
    return Timing(median(times), peak / MEGABYTE, output)


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """Hold halver, BLAS and OpenMP alike to this many threads."""
    with threads(count), threadpool_limits(count):
        yield


def _reset_peak() -> float:
    """On Linux, give freed memory back so that its reuse counts, restart the peak, and return what is resident."""
    gc.collect(1)
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return float("nan")
    return _status("VmRSS")


def _status(field: str) -> float:
    status = Path("/proc/self/status")
    found = re.search(rf"{field}:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 / MEGABYTE if found else float("nan")
