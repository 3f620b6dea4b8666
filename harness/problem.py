"""A data set under one loss and query set, with the results that its runs share."""

import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from halver.harness.protocols import Summary
from halver.solvers import Adversary, Loss

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Training and test rows, with `y` in the form that the loss needs."""

    X: np.ndarray
    y: np.ndarray | None
    X_test: np.ndarray
    y_test: np.ndarray | None
    loss: Loss
    queries: Any = None
    shared: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, remembered under `key` for every run on these rows with this loss, whatever its queries."""
        if key not in self.shared:
            self.shared[key] = compute()
        return self.shared[key]

    def everything(self) -> Summary:
        """All training rows, at unit weight."""
        return Summary(self.X, self.y, np.ones(len(self.X)))

    def adversary(self, queries: Any) -> Callable[[Summary], Any]:
        """The search for a summary's worst query. Measures that ask about the same summary share one search."""

        def create() -> Callable[[Summary], Any]:
            search: Any = Adversary(self.X, self.y, loss=self.loss, queries=queries)
            last: list[Any] = [None, None]

            def worst(summary: Summary) -> Any:
                if last[0] is not summary:
                    last[:] = summary, search(summary)
                return last[1]

            return worst

        return self.once(("adversary", pickle.dumps(queries)), create)
