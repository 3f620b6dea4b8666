"""k-means centres as a summary, by scikit-learn."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from halver.harness.peers.base import Rival, require_counts, strata, with_target
from halver.harness.protocols import Summary, Task


@dataclass(frozen=True, kw_only=True)
class KMeansCentres(Rival):
    """Each class's centres, from the best of `starts` runs of Lloyd's method, weighted by their clusters' sizes.

    A numeric target is clustered as one more column. The centres are not rows of the input.
    """

    starts: int = 1

    def __post_init__(self) -> None:
        require_counts(starts=self.starts)

    def choose(self, task: Task, rng: np.random.Generator) -> Summary:
        points, centres, weights, classes = with_target(task), [], [], []
        for rows, size in strata(task):
            with warnings.catch_warnings(action="ignore"):  # It warns when there are fewer distinct rows than centres.
                labels = KMeans(size, n_init=self.starts, random_state=rng.integers(2**31)).fit_predict(points[rows])
            for label in np.unique(labels):  # Rounding can put the library's own centres below a target's range.
                members = rows[labels == label]
                centres.append(points[members].mean(axis=0))
                weights.append(len(members))
                classes.append(None if task.y is None else task.y[members[0]])
        means = np.array(centres)
        y = {"class": np.array(classes), "number": means[:, -1]}.get(task.loss.target)
        return Summary(means[:, : task.X.shape[1]], y, np.array(weights, float))
