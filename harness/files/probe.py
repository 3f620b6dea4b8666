"""The error of a coreset at test queries, whose sums over a file of any length take one pass."""

from dataclasses import dataclass

import numpy as np

from halver.harness.files.encoding import Arrays
from halver.solvers import Coreset, Loss, checks
from halver.solvers.parallel import serial_blas
from halver.solvers.rows import Rows

QUERIES = 32
"""Enough for the largest error to be steady, and few enough to cost less than choosing the rows."""

STREAM = 0x7E57
"""Keeps the test queries' random numbers apart from those that choose the rows."""


@dataclass(frozen=True)
class Probe:
    """Queries from the loss's default set that played no part in choosing the rows."""

    loss: Loss
    queries: np.ndarray
    classes: int

    @classmethod
    def drawn(cls, loss: Loss, reference: Arrays, *, classes: int, seed: int) -> "Probe":
        """Queries that are plausible for the reference rows, spread evenly over the regions of the default set."""
        rng = np.random.default_rng([seed, STREAM])
        with serial_blas():
            regions = loss.regions(_rows(loss, reference, classes), None, rng)
            samples = [rng.permutation(region.sample(QUERIES, rng)) for region in regions]
        turns = np.concatenate([np.arange(len(sample)) for sample in samples])
        return cls(loss, np.concatenate(samples)[np.argsort(turns, kind="stable")[:QUERIES]], classes)

    def sums(self, arrays: Arrays) -> np.ndarray:
        """The rows' weighted sum of losses at each query."""
        X, _, weights = arrays
        if not len(X) or (weights is not None and not weights.any()):
            return np.zeros(len(self.queries))
        with serial_blas():
            return _rows(self.loss, arrays, self.classes).summed(
                lambda block: block.weights @ self.loss.features(block, self.queries), self.queries.size // X.shape[1]
            )

    def error(self, sums: np.ndarray, core: Coreset) -> float:
        """The largest gap between the full sums and the coreset's, over the total weight."""
        return float(np.abs(sums - self.sums((core.X, core.y, core.weights))).max() / core.weights.sum())


def _rows(loss: Loss, arrays: Arrays, classes: int) -> Rows:
    return checks.as_rows(*checks.columns_of(*arrays, loss.target), loss.target, np.arange(classes))
