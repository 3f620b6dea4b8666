"""halver's own methods as harness solvers."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from halver.harness.protocols import Summary, Task
from halver.solvers import PRESETS, Chain, Sketch, compress
from halver.solvers.compactors.effort import EFFORTS
from halver.solvers.data.checks import one_of, whole
from halver.solvers.streaming.forms import FORMS

ORDERS = ("shuffled", "sorted")


@dataclass(frozen=True, kw_only=True)
class Offline:
    """`compress`, with all rows at hand. `method` is a preset's name or a `Chain`."""

    method: str | Chain
    effort: str = "normal"

    def __post_init__(self) -> None:
        if not isinstance(self.method, Chain):
            one_of("method", self.method, PRESETS)
        one_of("effort", self.effort, EFFORTS)

    def options(self, task: Task) -> dict:
        shared = {"size": task.size, "loss": task.loss, "queries": task.queries, "seed": task.seed}
        return shared | {"method": self.method, "effort": self.effort}

    def build(self, task: Task) -> Summary:
        core = compress(task.X, task.y, **self.options(task))
        return task.select(core.indices, core.weights)


@dataclass(frozen=True, kw_only=True)
class Streamed(Offline):
    """A `Sketch` for each of `shards` parts of the stream, fed `batch` rows at a time and then merged.

    A sorted stream arrives class by class, in the order of its first column. `rows_held` is the most rows that
    any one sketch held between batches.
    """

    form: str = "chain"
    batch: int = 1000
    order: str = "shuffled"
    shards: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("form", self.form, FORMS)
        one_of("order", self.order, ORDERS)
        whole("batch", self.batch, 1)
        whole("shards", self.shards, 1)

    def build(self, task: Task) -> Summary:
        n, by_class = len(task.X), [np.asarray(task.y)] if task.loss.target == "class" else []
        order = np.lexsort([task.X[:, 0], *by_class]) if self.order == "sorted" else np.arange(n)
        sketches, held = [], 0
        for first, last in pairwise(np.linspace(0, n, min(self.shards, n) + 1).astype(int)):
            sketch = Sketch(**self.options(task), form=self.form)
            for start in range(first, last, self.batch):
                rows = order[start : min(start + self.batch, last)]
                sketch.update(task.X[rows], None if task.y is None else task.y[rows])
                held = max(held, sketch.rows_held)
            sketches.append(sketch)
        for other in sketches[1:]:
            sketches[0].merge(other)
        core = sketches[0].coreset()
        return task.select(order[core.indices], core.weights, rows_held=held)
