"""The models around the optimum of a loss of which nothing is known but its values."""

from collections.abc import Callable

import numpy as np

from ..data.leverage import leverage
from ..data.rows import Rows
from ..data.sampling import subsample
from ..numerics.arrays import TINY, Array
from ..numerics.descent import Descent
from ..numerics.linalg import with_intercept
from ..numerics.whitening import whitener_of
from ..queries import Region
from .anchors import REACH, SAMPLE_ROWS
from .differences import SCAN_ROWS, bending_length

Values = Callable[[Array, Array, Array], Array]  # `Loss.values`.

ROUNDS = 4  # Each finds axes that suit the present model, and descends along them.
STEPS = 25
STEP = 1e-3  # Of central differences, in bending lengths.
TOLERANCE = 1e-8  # The gain at which a descent stops, against the loss's rise over one bending length.


def around_optimum(values: Values, width: int, rows: Rows, rng: np.random.Generator) -> Region:
    """An ellipsoid around a minimum that descent reaches from the origin. Its axes are found from the values too."""
    scores = np.sqrt(leverage(rows, lambda block: with_intercept(block.X)))
    sample = subsample(rows, SAMPLE_ROWS, rng, scores + rows.mean(scores))
    surface = _Surface(values, sample)
    query, axes = np.zeros(width), np.eye(width)
    for _ in range(ROUNDS):
        axes = surface.natural_axes(query, axes)
        query = surface.minimum(query, axes)
    # Shrink the ellipsoid until no row's loss runs away in it, as an exponential's may.
    usual = surface.rise(query, STEP * axes) / STEP**2
    for share in REACH * 0.5 ** np.arange(30):
        moves = Region(np.zeros((1, width)), axes.T * share).sample(SCAN_ROWS, rng)
        if np.all(surface.rise(query, 2 * moves) <= 16 * share**2 * max(usual.max(), TINY)):
            break
    return Region(query[None], axes.T * (share if np.isfinite(usual).all() and share > 1e-6 else REACH))


class _Surface:
    """The mean loss of a sample, as a function of the query. Axes are the rows of a matrix."""

    def __init__(self, values: Values, sample: Rows) -> None:
        self._values, self._sample = values, sample
        self._shares = sample.weights / sample.weights.sum()

    def losses(self, queries: Array, rows: Rows | None = None) -> Array:
        rows = self._sample if rows is None else rows
        with np.errstate(all="ignore"):
            return np.asarray(self._values(rows.X, rows.y, queries), float)

    def rise(self, query: Array, moves: Array) -> Array:
        """The size of the second difference of the mean loss over each move."""
        with np.errstate(all="ignore"):
            ahead, behind, here = (self._shares @ self.losses(query + m) for m in (moves, -moves, 0 * moves[:1]))
            return np.abs(ahead + behind - 2 * here)

    def gradients(self, query: Array, axes: Array) -> Array:
        """Each row's slope along each axis."""
        with np.errstate(all="ignore"):
            slopes = (self.losses(query + STEP * axes) - self.losses(query - STEP * axes)) / (2 * STEP)
        return np.nan_to_num(slopes, posinf=0, neginf=0)

    def natural_axes(self, query: Array, axes: Array) -> Array:
        """Axes along which the rows' slopes are uncorrelated, each as long as the loss's bending length."""
        axes = self._stretched(query, axes)
        whiten = whitener_of(self.gradients(query, axes), self._shares, jitter=STEP**2)
        return self._stretched(query, whiten.T @ axes)

    def _stretched(self, query: Array, axes: Array) -> Array:
        some = self._sample.probes(SCAN_ROWS)

        def length(axis: Array) -> float:
            return bending_length(lambda moves: self.losses(query + moves[:, None] * axis, some), some.weights) or 1.0

        axes = axes / np.abs(axes).max(1, keepdims=True)
        return axes * np.array([length(axis) for axis in axes])[:, None]

    def minimum(self, query: Array, axes: Array) -> Array:
        rise = np.nan_to_num(self.rise(query, axes / 8) * 64, nan=np.inf)
        typical = max(float(np.median(rise)), TINY)
        whiten = np.diag(1 / np.sqrt(np.maximum(rise, typical / 100)))
        descent = Descent(np.zeros((1, len(axes))), memory=STEPS)
        while descent.steps < STEPS and not descent.stuck:
            trial = query + descent.trial[0] @ axes
            objective = float(self._shares @ self.losses(trial[None])[:, 0])
            if not (np.isfinite(objective) and descent.accepts(objective)):
                descent.retreat()
            elif (
                descent.advance(objective, self._shares[None] @ self.gradients(trial, axes), [whiten])
                <= TOLERANCE * typical
            ):
                break
        return query + descent.model[0] @ axes
