"""phi as the loss at a finite list of queries."""

from collections.abc import Callable

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..numerics.arrays import TINY, Array, jit
from ..numerics.linalg import squared_norms, usual_mean
from ..numerics.whitening import whitener_of
from .base import MASS, Embedding, surveyed

CALIBRATION_RIDGE = 1e-9  # Keeps calibration from chasing float32 rounding.
LEVERAGE_ROWS, LEVERAGE_RIDGE = 1024, 1e-5  # Leverage is taken at the controls, against so many rows.
LEVERAGE_SHARE = 2.0  # Its part of a usual row's importance, against the norm's.
FEEDBACK_SHARE = 0.05  # The weight in phi of one search's worst queries, against that of all sampled ones.
LARGEST = 1e12  # Coordinates are clipped here, so that weighted inner products fit in float32.


class Features(Embedding):
    """phi(x) = (f(x, q_1) - mean_1, ..., f(x, q_m) - mean_m, constant), scaled to a typical norm of 1.

    The total weight is restored at the end, so the part of the loss that all rows share is free.
    """

    def __init__(
        self,
        values: Callable[[Rows, slice], Array],
        sample: Rows,
        *,
        slack: float,
        controls: int,
        worst: Callable[[Rows, Rows, np.random.Generator], Callable[[Rows], Array]] | None = None,
    ) -> None:
        """`values` gives the rows' losses at a slice of the queries. At least `controls` are totalled exactly.

        If the queries only stand in for others, `worst` searches those, and gives the losses at what it finds.
        """
        self._worst = worst
        losses = values(sample, slice(None))
        self._values, self._controls = values, controls
        self._mean = np.average(losses, axis=0, weights=sample.weights).astype(float)
        typical = np.average(np.sqrt(squared_norms(losses - self._mean)), weights=sample.weights)
        self._scale = float(1 / typical) if typical > 1e-12 * np.abs(self._mean).max() else 1.0
        self.width = losses.shape[1] + 1
        self.slack = slack

    def lift(self, rows: Rows, part: slice = slice(None)) -> Array:
        return _points(
            np.ascontiguousarray(self._values(rows, part), float), self._mean[part].copy(), self._scale, MASS
        )

    def survey(self, rows: Rows, most: int, rng: np.random.Generator) -> tuple[Array, Array | None]:
        """A row's importance is its norm plus its leverage, which is high if other rows cannot stand in for it.

        For many rows, a few queries are totalled exactly, and all of them on a sample that is calibrated to those
        few. Losses at different queries are strongly correlated, so this removes nearly all of the sample's error.
        """
        exactly = len(rows) < 2 * most or self._controls >= self.width - 1
        few = slice(None, None, -(-self.width // self._controls))
        probes = rows.probes(LEVERAGE_ROWS)
        controls = self.lift(probes, few)[:, :-1].astype(float)
        leverage = whitener_of(controls, probes.weights, jitter=LEVERAGE_RIDGE * self._controls, full=True)
        usual = [usual_mean(np.sqrt(squared_norms(v)), probes.weights) for v in (controls, controls @ leverage)]
        leverage = (
            (leverage * (LEVERAGE_SHARE * usual[0] / (usual[1] or 1.0))).clip(-LARGEST, LARGEST).astype(np.float32)
        )

        def measure(block: Rows) -> tuple[Array, Array]:
            points = self.lift(block, slice(None) if exactly else few)
            controls = np.ascontiguousarray(points[:, :-1][:, few if exactly else slice(None)])
            # The whole norm sees a row that stands out at only a few queries.
            norms = np.sqrt(squared_norms(points[:, :-1]) * (controls.shape[1] / (points.shape[1] - 1)), dtype=float)
            return norms + np.linalg.norm((controls @ leverage).astype(float), axis=1), self.total(
                points, block.weights
            )

        importance, exact = surveyed(rows, measure, self.width // (1 if exactly else 2))
        if exactly:
            return importance, exact
        sample = subsample(rows, most, rng, importance + TINY)
        controls = sample.per_row(lambda block: self.lift(block, few), self._controls)
        spread = np.abs(sample.weights) / np.sqrt(squared_norms(controls), dtype=float)
        whiten = whitener_of(controls, spread, jitter=CALIBRATION_RIDGE * self._controls)
        missing = whiten @ (whiten.T @ (exact - self.total(controls, sample.weights)))
        return importance, self.total_of(sample.weighted(sample.weights + spread * self.project(missing, controls)))

    def feedback(self, rows: Rows, core: Rows, rng: np.random.Generator) -> Callable[[Rows], Array] | None:
        if self._worst is None:
            return None
        values = self._worst(rows, core, rng)
        mean = np.average(values(core), axis=0, weights=core.weights)
        scale = self._scale * np.sqrt(FEEDBACK_SHARE * self.width / len(mean))
        return lambda block: np.clip((values(block) - mean) * scale, -LARGEST, LARGEST)

    def gram(self, a: Array, b: Array) -> Array:
        return a @ b.T

    def squared_norms(self, points: Array) -> Array:
        return squared_norms(points)

    def total(self, points: Array, weights: Array) -> Array:
        return _total(np.ascontiguousarray(points), np.array(weights, float))

    def project(self, total: Array, points: Array) -> Array:
        return _dots(np.ascontiguousarray(points), total)


@jit
def _points(losses: Array, mean: Array, scale: float, mass: float) -> Array:
    points = np.empty((len(losses), len(mean) + 1), np.float32)
    for i in range(len(losses)):
        for j in range(len(mean)):
            points[i, j] = min(max((losses[i, j] - mean[j]) * scale, -LARGEST), LARGEST)
        points[i, len(mean)] = mass
    return points


@jit
def _total(points: Array, weights: Array) -> Array:
    total = np.zeros(points.shape[1])
    for i in range(len(points)):
        for j in range(len(total)):
            total[j] += weights[i] * points[i, j]
    return total


@jit
def _dots(points: Array, total: Array) -> Array:
    dots = np.zeros(len(points))
    for i in range(len(points)):
        for j in range(len(total)):
            dots[i] += points[i, j] * total[j]
    return dots
