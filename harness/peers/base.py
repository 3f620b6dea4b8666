"""What every peer needs: its library, and a task that it can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from halver.harness.protocols import Skip, Summary, Task
from halver.solvers import GaussianKernel


class Rival(ABC):
    """A method that takes any size. Asked for as many rows as there are, it keeps them all."""

    def build(self, task: Task) -> Summary:
        if task.size >= len(task.X):
            return task.select(np.arange(len(task.X)))
        return self.choose(task, np.random.default_rng(task.seed))

    @abstractmethod
    def choose(self, task: Task, rng: np.random.Generator) -> Summary:
        """A summary of at most `task.size` rows, which is fewer than the task has."""


def require_counts(**counts: object) -> None:
    for name, count in counts.items():
        if type(count) is not int or count < 1:
            raise ValueError(f"{name} must be a positive integer, not {count!r}")


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")


def with_target(task: Task) -> np.ndarray:
    """The rows, with a numeric target as one more column."""
    return np.column_stack([task.X, np.asarray(task.y)]) if task.loss.target == "number" else task.X


def strata(task: Task) -> list[tuple[np.ndarray, int]]:
    """Each class's rows and its part of the size: one, and its share of the rest. Without classes, all the rows."""
    if task.loss.target != "class":
        return [(np.arange(len(task.X)), task.size)]
    classes, counts = np.unique(np.asarray(task.y), return_counts=True)
    if len(classes) > task.size:
        raise Skip(f"this solver needs a row for each of the {len(classes)} classes")
    others = np.cumsum(np.r_[0, counts - 1])
    sizes = 1 + np.diff(others * (task.size - len(classes)) // others[-1])
    return [(np.flatnonzero(task.y == label), int(size)) for label, size in zip(classes, sizes, strict=True)]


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
