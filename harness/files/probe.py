"""How good coresets are, by sums of losses at a few queries, which one pass over a file of any length makes exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halver.harness.files.encoding import Arrays
from halver.solvers import Coreset, LinearClassifier, Loss
from halver.solvers.data import checks
from halver.solvers.data.rows import Rows
from halver.solvers.embeddings.anchors import LEAST_PENALTY
from halver.solvers.embeddings.fitting import Objective
from halver.solvers.numerics.linalg import with_intercept
from halver.solvers.numerics.parallel import serial_blas

QUERIES = 32
"""Enough for the largest error to be steady, and few enough to cost less than choosing the rows."""

STREAM = 0x7E57
"""Keeps the test queries' random numbers apart from those that choose the rows."""

RESTARTS = 3
"""The solvers' fit stops after a few dozen steps, which is too few for many classes. A converged one stops at once."""


@dataclass(frozen=True)
class Score:
    """A coreset's largest error in mean loss at the test queries, and the mean loss on all rows of its own model."""

    error: float
    fitted: float | None


@dataclass(frozen=True)
class Probe:
    """Test queries that played no part in choosing the rows, then each coreset's own model if the loss has a target."""

    loss: Loss
    queries: np.ndarray
    classes: int

    @classmethod
    def drawn(cls, loss: Loss, reference: Arrays, cores: Sequence[Coreset], *, classes: int, seed: int) -> "Probe":
        """The test queries are spread evenly over the regions of the reference rows' default query set."""
        rng = np.random.default_rng([seed, STREAM])
        with serial_blas():
            regions = loss.regions(_rows(loss, reference, classes), None, rng)
            samples = [rng.permutation(region.sample(QUERIES, rng)) for region in regions]
            fitted = [] if loss.target == "none" else [_fit(loss, _rows(loss, _of(core), classes)) for core in cores]
        turns = np.concatenate([np.arange(len(sample)) for sample in samples])
        chosen = np.resize(np.argsort(turns, kind="stable"), QUERIES)
        return cls(loss, np.vstack([np.concatenate(samples)[chosen], *fitted]), classes)

    def sums(self, arrays: Arrays) -> np.ndarray:
        """The rows' weighted sum of losses at each query."""
        X, _, weights = arrays
        if not len(X) or (weights is not None and not weights.any()):
            return np.zeros(len(self.queries))
        with serial_blas():
            return _rows(self.loss, arrays, self.classes).summed(
                lambda block: block.weights @ self.loss.features(block, self.queries), self.queries.size // X.shape[1]
            )

    def scores(self, sums: np.ndarray, cores: Sequence[Coreset]) -> list[Score]:
        """The scores of the coresets that the probe was drawn for, given the sums over all rows."""
        total = cores[0].weights.sum()
        errors = [np.abs(sums - self.sums(_of(core)))[:QUERIES].max() / total for core in cores]
        fitted = (sums[QUERIES:] / total).tolist() or [None] * len(cores)
        return [Score(float(error), loss) for error, loss in zip(errors, fitted, strict=True)]


def _of(core: Coreset) -> Arrays:
    return core.X, core.y, core.weights


def _rows(loss: Loss, arrays: Arrays, classes: int) -> Rows:
    return checks.as_rows(*checks.columns_of(*arrays, loss.target), loss.target, np.arange(classes))


def _fit(loss: Loss, rows: Rows) -> np.ndarray:
    """The classifier, or else the least-squares model, of exactly these rows. It is fitted on standardised columns."""
    shares = rows.weights / rows.weights.sum()
    center = shares @ rows.X
    scale = np.append(np.where(np.ptp(rows.X, axis=0), np.sqrt(shares @ (rows.X - center) ** 2), 1), 1)
    Z = with_intercept(rows.X, center) / scale
    if isinstance(loss, LinearClassifier):
        penalty = np.append(loss.l2 / rows.weights.sum() / scale[:-1] ** 2, 0) + LEAST_PENALTY
        model = np.zeros((loss.outputs(rows.classes), len(scale)))
        for _ in range(RESTARTS):
            model = Objective(loss, Z, rows.y, shares).minimum(model, penalty).model
    else:
        model = np.linalg.lstsq(Z * np.sqrt(shares)[:, None], rows.y * np.sqrt(shares))[0][None]
    model = model / scale
    model[:, -1] -= model[:, :-1] @ center
    return model.ravel()
