"""The models that a user may plausibly fit: anchors along the regularisation path, and a global ball."""

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..numerics.arrays import Array
from ..numerics.linalg import squared_norms, typical_row, with_intercept
from ..numerics.parallel import each
from ..queries import Region
from .fitting import Fit, Objective, Smooth

SAMPLE_ROWS = 6000  # The sample behind the anchors. Matching the Hessian makes up for its error.
SAMPLE_ROUNDS = 4  # Each round adds the rows that the last fit got wrong, which nearly separable data needs.
TRUSTED = 1.05  # A fit is trusted once its loss on all rows is within this factor of its loss on the sample.
MAX_ANCHORS = 5
PATH_STEPS = 12  # Most penalties fitted along the path; they are at least a factor of 8 apart.
LARGE_MODEL = 500  # With more parameters, no coreset can match many anchors, so the path has a third of the steps.
DISTINCT = 0.1  # Anchors closer than this, as the root of their relative divergence, count as one.
LEAST_PENALTY = 1e-10  # On standardised columns. It keeps the optimum of separable data finite.
UNSCALED = 10  # Columns count as unscaled if a variance is further from 1 than this factor.
FEW_MODELS = 40  # Scores of fewer are stored column by column, so that NumPy's inner loops stay long.
REACH = 0.5  # The length of a typical step away from an anchor, in the metric of Hessian over loss.


def scores_of(Z: Array, queries: Array) -> Array:
    """w.x + b, of shape (rows, outputs, queries)."""
    models = queries.reshape(-1, Z.shape[1])
    if len(models) < FEW_MODELS:
        return (models @ Z.T).reshape(len(queries), -1, len(Z)).T
    by_output = queries.reshape(len(queries), -1, Z.shape[1]).transpose(1, 0, 2).reshape(models.shape)
    return (Z @ by_output.T).reshape(len(Z), -1, len(queries))


class Anchors:
    """Fits along the path, the user's own penalty first. Models here act on rows (x - center, 1)."""

    def __init__(self, loss: Smooth, rows: Rows, rng: np.random.Generator) -> None:
        self.loss, self.classes = loss, rows.classes
        self.center = typical_row(rows.probes(256).X)
        self.strength = loss.l2 / rows.weights.sum()
        origin = np.zeros((loss.outputs(rows.classes), rows.width + 1))
        if rows.y.min() == rows.y.max():  # No optimum exists until a stream brings a second class.
            self._adopt(subsample(rows, SAMPLE_ROWS, rng))
            self.fits, self.classes = [self.objective.at(origin, self._penalty(self.strength))], 1
        else:
            self.fits = self._spaced(self._own_fit(rows, origin, rng), origin)
        self.origin = self.objective.at(origin, np.append(self.variance, 1))  # The penalty gives the ball's metric.

    def _own_fit(self, rows: Rows, origin: Array, rng: np.random.Generator) -> Fit:
        """Draw samples, by the importance that the last fit gives, until a fit holds on all rows."""
        size = max(SAMPLE_ROWS, 8 * rows.width)
        totals = rows.class_totals(rows.weights)
        importance = (1 + totals.sum() / rows.classes / totals.clip(1e-100))[rows.y]
        start, trusted = origin, len(rows) <= size
        for rounds_left in reversed(range(SAMPLE_ROUNDS)):
            self._adopt(subsample(rows, size, rng, importance))
            penalty = self._penalty(self.strength)
            start = min((start, origin), key=lambda model: self.objective.at(model, penalty).objective)
            fit = self.objective.minimum(start, penalty)
            if trusted or not rounds_left:
                break
            objective = self._inspect(rows, fit, importance) + (penalty * fit.model**2).sum() / 2
            start, trusted = fit.model, 1 / TRUSTED < objective / fit.objective < TRUSTED
        return fit

    def _adopt(self, sample: Rows) -> None:
        shares = sample.weights / sample.weights.sum()
        Z = with_intercept(sample.X, self.center)
        self.objective = Objective(self.loss, Z, sample.y, shares)
        self.mean = shares @ Z[:, :-1]
        variance = shares @ (Z[:, :-1] - self.mean) ** 2
        self.variance = np.where(variance > 1e-100, variance, 1.0)

    def _penalty(self, strength: float | Array) -> Array:
        return np.append(strength + LEAST_PENALTY * self.variance, LEAST_PENALTY)

    def _inspect(self, rows: Rows, fit: Fit, importance: Array) -> float:
        """The mean loss on all rows. Adds to `importance` each row's leverage, and how far it moves the fit."""
        whiten = self.objective.whitener(fit.curvatures.mean(1), fit.penalty)

        def inspect(block: Rows) -> tuple[float, Array]:
            Z = with_intercept(block.X, self.center)
            values, slopes, _ = self.loss.terms(scores_of(Z, fit.model[None]), block.y)
            leverage = squared_norms((whiten.T @ Z.T).T)
            scores = np.stack([leverage, np.sqrt(squared_norms(slopes[..., 0]) * leverage)])
            return float(block.weights @ values[:, 0]), np.minimum(scores, 1e30).astype(np.float32)

        losses, parts = zip(*rows.scan(inspect, 4 * rows.width), strict=True)
        importance /= rows.mean(importance)
        for scores, share in zip(np.hstack(parts), (1, 2), strict=True):
            importance += scores * np.float64(share / max(rows.mean(scores), 1e-100))
        return float(sum(losses) / rows.weights.sum())

    def _spaced(self, own: Fit, origin: Array) -> list[Fit]:
        """The user's fit, and others that lie as far apart along the path as they can."""
        strongest = max(self.variance.max(), self.strength)
        weakest = np.clip(self.strength / 100, LEAST_PENALTY * self.variance.min(), strongest / 100)
        steps = PATH_STEPS if origin.size < LARGE_MODEL else PATH_STEPS // 3
        strengths = np.geomspace(strongest, weakest, min(steps, 1 + int(np.log(strongest / weakest) / np.log(8))))

        def follow(leg: tuple[Array, Array]) -> list[Fit]:
            model, fits = leg[0], []
            for strength in leg[1]:
                fits.append(self.objective.minimum(model, self._penalty(strength)))
                model = fits[-1].model
            return fits

        above, below = strengths[strengths > 2 * self.strength], strengths[strengths < self.strength / 2]
        stronger, weaker = each(follow, [(origin, above), (own.model, below)])
        path = [*stronger, own, *weaker]
        places = np.cumsum([0.0, *map(self._distance, path, path[1:])])
        chosen = [len(stronger)]
        while len(chosen) < MAX_ANCHORS:
            gaps = np.abs(places[:, None] - places[chosen]).min(1)
            if gaps.max() < DISTINCT:
                break
            chosen.append(int(gaps.argmax()))
        fits = [path[i] for i in chosen]
        if np.abs(np.log(self.variance)).max() > np.log(UNSCALED):  # The user may well standardise before fitting.
            fits.insert(1, self.objective.minimum(own.model, self._penalty(self.strength * self.variance)))
        return fits

    def _distance(self, a: Fit, b: Fit) -> float:
        divergence = self.objective.shares @ np.abs(((a.slopes - b.slopes) * (a.scores - b.scores)).sum(1))
        return float(np.sqrt(divergence / np.sqrt(a.objective * b.objective)))

    def ball(self) -> Region:
        """The unit ball of the standardised columns."""
        shape = np.diag(np.append(1 / np.sqrt(self.variance), 1))
        shape[-1, :-1] = -self.mean / np.sqrt(self.variance)
        return Region(np.zeros((1, self.fits[0].model.size)), shape)

    def regions(self) -> list[Region]:
        """An ellipsoid around each anchor, then the ball, in the data's own coordinates."""
        uncenter = np.eye(len(self.center) + 1)
        uncenter[-1, :-1] = -self.center
        regions = []
        for fit in self.fits:
            shape = self.objective.whitener(fit.curvatures.mean(1), fit.penalty) * REACH * np.sqrt(fit.objective)
            regions.append(Region((fit.model @ uncenter.T).reshape(1, -1), uncenter @ shape))
        ball = self.ball()
        return [*regions, Region(ball.centers, uncenter @ ball.shape)]
