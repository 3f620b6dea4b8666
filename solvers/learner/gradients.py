"""phi for a learner: a teacher's gradients, leaf by leaf."""

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..embeddings.base import Embedding, surveyed
from ..numerics.arrays import TINY, Array
from .leaves import Leaves, leaf_dots, leaf_totals, shared_leaves
from .models import Predictor, losses_of, targets_of
from .progress import bar

SAMPLE_ROWS = 8192  # To these the leaves are fitted.
SCORE_FLOOR = 1e-3  # Added to a probability before its logarithm is taken.
MASS = 0.5  # Beside a typical gradient of 1: a coordinate that keeps each leaf's weight,
LOSS = 0.3  # and one that keeps the teacher's loss there.


class Gradients(Embedding):
    """phi(x, y) has, for each leaf that x falls in, (y - p, a constant, the loss), over the root of the leaf's weight.

    p is the teacher's prediction. A model that moves p by a step in each leaf changes the total loss by the leaf's
    sum of y - p, to first order, and by its weight, to second. These are also the sums by which trees are grown.
    A point holds a row's leaves, and then those amounts.
    """

    slack = 1e-3

    def __init__(self, teacher: Predictor, rows: Rows, size: int, rng: np.random.Generator, *, progress: bool) -> None:
        sample = subsample(rows, SAMPLE_ROWS, rng)
        predictions = teacher.predict(sample)
        scores = np.log(predictions + SCORE_FLOOR) if rows.classes else predictions
        self.teacher, self.leaves, self._progress = teacher, Leaves(sample, scores, size, rng), progress
        leaves, losses = self.leaves.of(sample), losses_of(sample, predictions)
        self._trees = leaves.shape[1]
        self._spread = np.sqrt(sample.mean(((targets_of(sample) - predictions) ** 2).sum(1))) or 1.0
        self._typical_loss = sample.mean(losses) or 1.0
        shares = leaf_totals(leaves, sample.weights[:, None] / sample.weights.sum(), self.leaves.count)[:, 0]
        scales = 1 / np.sqrt(shares + 2 / size)
        self._scales = scales / np.sqrt((scales**2 * shares).sum())
        self.width = self._trees + predictions.shape[1] + 2

    def lift(self, rows: Rows) -> Array:
        predictions = self.teacher.predict(rows)
        gradients = (targets_of(rows) - predictions) / self._spread
        losses = LOSS * (losses_of(rows, predictions) / self._typical_loss - 1)
        return np.column_stack([self.leaves.of(rows), gradients, np.full(len(rows), MASS), losses]).astype(np.float32)

    def survey(self, rows: Rows, most: int, rng: np.random.Generator) -> tuple[Array, Array | None]:
        """A row's importance is the length of the teacher's gradient."""
        with bar(len(rows), "rows", shown=self._progress) as progress:

            def measure(block: Rows) -> tuple[Array, Array]:
                points = self.lift(block)
                progress.update(len(block))
                lengths = np.linalg.norm(points[:, self._trees : -2].astype(float), axis=1)
                return lengths + TINY, self.total(points, block.weights)

            return surveyed(rows, measure, self.width)

    def _parts(self, points: Array) -> tuple[Array, Array]:
        return points[:, : self._trees].astype(np.int32), np.ascontiguousarray(points[:, self._trees :])

    def gram(self, a: Array, b: Array) -> Array:
        (a_leaves, a_amounts), (b_leaves, b_amounts) = self._parts(a), self._parts(b)
        return np.asarray(shared_leaves(a_leaves, b_leaves, self._scales**2) * (a_amounts @ b_amounts.T))

    def squared_norms(self, points: Array) -> Array:
        leaves, amounts = self._parts(points)
        return np.asarray((self._scales[leaves] ** 2).sum(1) * (amounts**2).sum(1), points.dtype)

    def total(self, points: Array, weights: Array) -> Array:
        leaves, amounts = self._parts(points)
        totals = leaf_totals(leaves, amounts * np.asarray(weights, float)[:, None], self.leaves.count)
        return np.ravel(totals * self._scales[:, None])

    def project(self, total: Array, points: Array) -> Array:
        leaves, amounts = self._parts(points)
        totals = total.reshape(self.leaves.count, -1) * self._scales[:, None]
        return np.asarray(leaf_dots(leaves, amounts.astype(float), totals))

    def coordinates(self, points: Array) -> Array:
        return points[:, self._trees :]
