"""Derivatives of a loss from its values alone, over steps that suit the loss's own units."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..data.rows import Rows
from ..numerics.arrays import TINY, Array
from ..numerics.linalg import scattered, with_intercept
from .fitting import column

Value = Callable[[Array, Array], Array]  # Of scores and y, as in `Smooth`.

LENGTHS = 2.0 ** np.arange(-60, 61)  # The steps and intercepts that are scanned.
SCAN_ROWS = 256
STEP = 0.03  # Of the bending length. A smooth slope is then right to four digits, and a kink spans 2% of the rows.
LEAST_CURVATURE = 0.01  # Of |slope| over the bending length. It keeps Newton's steps short where the loss is straight.


def bending_length(moved: Callable[[Array], Array], shares: Array) -> float:
    """The longest move over which the rows' losses change more by their slope than by their curvature.

    For a squared error that is the mean residual. `moved` gives each row's loss after each of some moves.
    It is 0 if every row is at its minimum.
    """
    with np.errstate(all="ignore"):
        ahead, behind, here = np.split(moved(np.r_[LENGTHS, -LENGTHS, 0]), [len(LENGTHS), 2 * len(LENGTHS)], axis=1)
        straight = shares @ np.abs(ahead + behind - 2 * here) < shares @ np.abs(ahead - behind) / 2
    if straight[-1]:  # It never bends, so it has no unit of its own.
        return 1.0
    return float(LENGTHS[straight].max(initial=0))


def best_constant(value: Value, rows: Rows) -> float:
    """The score with the least loss, from a scan of all magnitudes and a search around the best."""
    from scipy.optimize import minimize_scalar

    sample = rows.probes(4 * SCAN_ROWS)

    def losses(scores: Array) -> Array:
        with np.errstate(all="ignore"):
            values = value(np.tile(scores, (len(sample), 1, 1)), column(sample.y))[:, 0]
            return np.nan_to_num(sample.weights @ values, nan=np.inf, posinf=np.inf, neginf=np.inf)

    scores = np.r_[-LENGTHS[::-1], 0, LENGTHS]
    found = losses(scores)
    ties = np.flatnonzero(found == found.min())
    best = ties[np.abs(scores[ties]).argmin()]
    if best in (0, len(scores) - 1):  # It falls for ever.
        return 0.0
    with np.errstate(all="ignore"):
        middle = scores[best]
        bounds = (scores[best - 1] - middle, scores[best + 1] - middle)
        search = minimize_scalar(lambda move: losses(np.array([middle + move]))[0], bounds=bounds)
    return float(middle + search.x) if search.fun < found[best] else float(middle)


@dataclass(frozen=True)
class Differences:
    """A `Smooth` loss of one score, by central differences. They also round off its kinks."""

    function: Value
    l2: float = 0.0
    rough: bool = False
    length: float = 1.0  # The bending length.

    relaxation = None
    bounded_slope = False

    def outputs(self, classes: int) -> int:
        return 1

    def intercept(self, rows: Rows) -> float:
        return best_constant(self.function, rows)

    def value(self, scores: Array, y: Array) -> Array:
        return self.function(scores, y)

    def terms(self, scores: Array, y: Array) -> tuple[Array, Array, Array]:
        step = STEP * self.length
        ahead, here, behind = (self.function(scores + move, y) for move in (step, 0, -step))
        slope, bend = (ahead - behind) / (2 * step), ahead + behind - 2 * here
        curvature = np.abs(bend) / step**2 + LEAST_CURVATURE * np.abs(slope) / self.length
        return here + bend / 6, slope, curvature  # By Simpson's rule, that is the value whose slope this is.

    def around(self, scores: Array, y: Array, shares: Array) -> "Differences":
        some = scattered(len(y), SCAN_ROWS)
        length = bending_length(
            lambda moves: self.function(scores[some, :, None] + moves, column(y[some]))[:, 0], shares[some]
        )
        return replace(self, length=max(length, 1e-7 * np.abs(scores[some]).max()) or 1.0)

    def scale(self, objective: float, slopes: Array, curvatures: Array, shares: Array) -> float:
        """The values may be shifted by any constant, so they cannot serve."""
        return newton_gain(slopes, curvatures, shares, STEP * self.length)


def newton_gain(slopes: Array, curvatures: Array, shares: Array, least_step: float) -> float:
    """The mean gain if each row alone took a Newton step, at the mean curvature."""
    curvature = max(float(shares @ curvatures[:, 0]), TINY)
    return max(float(shares @ slopes[:, 0] ** 2) / curvature, curvature * least_step**2) / 2


def score_form(values: Callable[[Array, Array, Array], Array], rows: Rows) -> Differences | None:
    """A loss's `values` as a function of the score alone, if some rows at queries of all sizes show that it is one."""

    def function(scores: Array, y: Array) -> Array:
        # Each score becomes a row of one column, under the model (1, 0).
        targets = np.broadcast_to(y, scores.shape).ravel()
        return np.asarray(values(scores.reshape(-1, 1), targets, np.array([[1.0, 0.0]])), float).reshape(scores.shape)

    probes = rows.probes(32)
    Z = with_intercept(probes.X)
    sizes = np.geomspace(1e-6, 1e12, 37)[:, None]
    queries = np.random.default_rng(0).normal(size=(len(sizes), Z.shape[1])) * sizes / np.abs(Z).max(0).clip(1e-100)
    with np.errstate(all="ignore"):
        expected = np.asarray(values(probes.X, probes.y, queries))
        try:
            found = function((Z @ queries.T)[:, None], column(probes.y))[:, 0]
        except Exception:  # It reads particular columns, so it is no function of the score.
            return None
        same = (
            found.shape == expected.shape and np.isclose(found, expected, rtol=1e-7, atol=1e-12, equal_nan=True).all()
        )
    return Differences(function) if same else None
