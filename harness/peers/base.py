"""What every peer needs: its library, and a task that it can do."""

from collections.abc import Iterator
from contextlib import contextmanager

from halver.harness.protocols import Skip, Task
from halver.solvers import GaussianKernel


@contextmanager
def needing(*, extra: str) -> Iterator[None]:
    """Skip the run if the peer that this block imports is not installed."""
    try:
        yield
    except ImportError as error:
        missing = str(error.name).partition(".")[0]
        raise Skip(f"{missing} is not installed: pip install 'halver[{extra}]'") from error


def gaussian_bandwidth(task: Task) -> float:
    """The bandwidth of the task's Gaussian kernel. A task with any other loss is skipped."""
    if type(task.loss) is not GaussianKernel or task.loss.bandwidth is None:
        raise Skip("this solver serves only the Gaussian kernel")
    return float(task.loss.bandwidth)
