"""CRAIG (Mirzasoleiman, Bilmes and Leskovec, 2020), by submodlib's facility location."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin

from halver.harness.peers.base import Rival, needing, require_counts, strata, with_target
from halver.harness.peers.geometry import Optimum
from halver.harness.protocols import Summary, Task
from halver.solvers import LinearModel


@dataclass(frozen=True, kw_only=True)
class Craig(Rival):
    """In each class, the greedy medoids of at most `candidates` rows. Each weighs as many as the rows nearest to it.

    With `gradients`, a linear model's rows are compared by their gradients at the optimum. Otherwise they are compared
    as they are, which bounds the difference of their gradients at any model.
    """

    gradients: bool = True
    candidates: int = 5000

    def __post_init__(self) -> None:
        require_counts(candidates=self.candidates)

    def choose(self, task: Task, rng: np.random.Generator) -> Summary:
        points = with_target(task)
        if self.gradients and isinstance(task.loss, LinearModel):
            best = Optimum.of(task)
            points = (best.slopes[:, :, None] * best.directions[:, None]).reshape(len(points), -1)
        weights = np.zeros(len(points))
        for rows, size in strata(task):
            pool = rng.permutation(rows)[: max(self.candidates, 2 * size)]
            chosen = pool[medoids(points[pool], size)]
            weights[chosen] = np.bincount(pairwise_distances_argmin(points[rows], points[chosen]), minlength=size)
        return task.select(np.flatnonzero(weights), weights[weights > 0])


def medoids(points: np.ndarray, count: int) -> np.ndarray:
    """Points added one at a time, each lowering most the sum of all points' distances to their nearest."""
    with needing(extra="peers"):
        from submodlib import FacilityLocationFunction
    if count >= len(points):
        return np.arange(len(points))
    distances = euclidean_distances(points - points.mean(axis=0))
    similarities = (distances.max() - distances).astype(np.float32)
    function = FacilityLocationFunction(len(points), "dense", separate_rep=False, sijs=similarities)
    return np.array([point for point, _ in function.maximize(count, optimizer="LazyGreedy", show_progress=False)])
