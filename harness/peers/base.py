"""What every peer needs: its library, and a task that it can do."""

from importlib import import_module
from types import ModuleType

from halver.harness.protocols import Skip, Task
from halver.solvers import GaussianKernel


def require(module: str, *, extra: str) -> ModuleType:
    """Import a peer, or skip the run if its extra is not installed."""
    try:
        return import_module(module)
    except ImportError as error:
        raise Skip(f"{module.partition('.')[0]} is not installed: pip install 'halver[{extra}]'") from error


def gaussian_bandwidth(task: Task) -> float:
    """The bandwidth of the task's Gaussian kernel. A task with any other loss is skipped."""
    if type(task.loss) is not GaussianKernel or task.loss.bandwidth is None:
        raise Skip("this solver serves only the Gaussian kernel")
    return float(task.loss.bandwidth)
