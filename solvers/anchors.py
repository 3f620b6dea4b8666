"""The models that a user may plausibly fit: anchors along the regularisation path, and a global ball.

Near an anchor, a sum of losses is decided by its value, gradient and Hessian there. A coreset that
matches the three at several anchors trains like the full data at every penalty in between. The
ball, which is the unit ball for standardised columns, keeps it sound far from all of them.
"""

from itertools import pairwise

import numpy as np

from .arrays import TINY, Array
from .embeddings.moments import Moments, Parts
from .fitting import Fit, Objective, Smooth
from .linalg import squared_norms, typical_row, with_intercept
from .parallel import each
from .queries import Region, unit
from .rows import Rows
from .sampling import pilot

PILOT_ROWS = 6000  # The sample behind the anchors. Matching the Hessian makes up for its error.
PILOT_ROUNDS = 4  # Each round adds the rows that the last fit got wrong, which nearly separable data needs.
TRUSTED = 1.05  # A fit is trusted once its loss on all rows is within this factor of its loss on the sample.
MAX_ANCHORS = 6
PATH_STEPS = 12  # Most penalties fitted along the path; they are at least a factor of 8 apart.
LARGE_MODEL = 500  # With more parameters, no coreset can match many anchors, so the path has a third of the steps.
DISTINCT = 0.1  # Anchors closer than this, as the root of their relative divergence, count as one.
LEAST_PENALTY = 1e-10  # On standardised columns. It keeps the optimum of separable data finite.
REACH = 0.5  # The length of a typical step away from an anchor, in the metric of Hessian over loss.
PRIMARY = 2.0  # The weight in phi of the anchor at the user's own penalty, against 1 for the others.
TERM_COLUMNS = 640  # Columns in all whitened copies of a row. Past this, anchors share a whitening.
BALL_QUERIES = 32
BALL_SHARE = 0.3  # The ball's part of phi, against the anchors'.
SLACK = 1e-6


def scores_of(Z: Array, queries: Array) -> Array:
    """w.x + b, of shape (rows, outputs, queries)."""
    models = queries.reshape(len(queries), -1, Z.shape[1]).transpose(1, 0, 2)
    return (Z @ models.reshape(-1, Z.shape[1]).T).reshape(len(Z), -1, len(queries))


class Anchors:
    """Fits along the path, the user's own penalty first. Models here act on rows (x - center, 1)."""

    def __init__(self, loss: Smooth, rows: Rows, rng: np.random.Generator) -> None:
        self.loss, self.classes = loss, rows.classes
        self.center = typical_row(rows.probes(256).X)
        self.strength = loss.l2 / rows.weights.sum()
        origin = np.zeros((loss.outputs(rows.classes), rows.width + 1))
        self._settle(rows, origin, rng)

    def _settle(self, rows: Rows, origin: Array, rng: np.random.Generator) -> None:
        """Draw samples, by the importance that the last fit gives, until a fit holds on all rows."""
        size = max(PILOT_ROWS, 8 * rows.width)
        importance = 1 + rows.weights.sum() / np.bincount(rows.y, rows.weights).clip(TINY)[rows.y] / rows.classes
        start = origin
        for round_ in range(PILOT_ROUNDS):
            self._adopt(pilot(rows, size, rng, importance))
            if rows.classes == 1:  # No optimum exists yet.
                self.fits = [self.objective.at(origin, self._penalty(self.strength))]
                return
            penalty = self._penalty(self.strength)
            start = min((start, origin), key=lambda model: self.objective.at(model, penalty).objective)
            fit = self.objective.minimum(start, penalty)
            if len(rows) <= size or round_ == PILOT_ROUNDS - 1:
                break
            losses, influence = self._inspect(rows, fit)
            objective = np.average(losses, weights=rows.weights) + (penalty * fit.model**2).sum() / 2
            if abs(np.log(objective / fit.objective)) < np.log(TRUSTED) and round_:
                break
            importance = importance / np.average(importance, weights=rows.weights)
            importance += 2 * influence / max(np.average(influence, weights=rows.weights), TINY)
            start = fit.model
        self.fits = self._spaced(fit, origin)

    def _adopt(self, sample: Rows) -> None:
        shares = sample.weights / sample.weights.sum()
        Z = with_intercept(sample.X, self.center)
        self.objective = Objective(self.loss, Z, sample.y, shares)
        self.mean = shares @ Z[:, :-1]
        variance = shares @ (Z[:, :-1] - self.mean) ** 2
        self.variance = np.where(variance > 1e-100, variance, 1.0)

    def _penalty(self, strength: float) -> Array:
        return np.append(strength + LEAST_PENALTY * self.variance, LEAST_PENALTY)

    def _inspect(self, rows: Rows, fit: Fit) -> tuple[Array, Array]:
        """Each row's loss, and how far it would move the fit."""
        whiten = self.objective.whitener(fit.curvatures.mean(1), fit.penalty)

        def inspect(block: Rows) -> Array:
            Z = with_intercept(block.X, self.center)
            values, slopes, _ = self.loss.terms(scores_of(Z, fit.model[None]), block.y)
            return np.column_stack([values, np.sqrt(squared_norms(slopes[..., 0]) * squared_norms(Z @ whiten))])

        losses, influence = rows.per_row(inspect).T
        return losses, influence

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
        return [path[i] for i in chosen]

    def _distance(self, a: Fit, b: Fit) -> float:
        divergence = self.objective.shares @ np.abs(((a.slopes - b.slopes) * (a.scores - b.scores)).sum(1))
        return float(np.sqrt(divergence / np.sqrt(a.objective * b.objective)))

    def _ball(self) -> Region:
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
        ball = self._ball()
        return [*regions, Region(ball.centers, uncenter @ ball.shape)]

    def embedding(self, rng: np.random.Generator) -> Moments:
        """phi: each anchor's value, gradient and Hessian over its mean loss, and the loss at a few far queries."""
        objective, fits = self.objective, self.fits
        outputs, width = fits[0].model.shape
        models = np.stack([fit.model.ravel() for fit in fits])
        losses = np.array([fit.objective for fit in fits])
        emphasis = np.r_[PRIMARY, np.ones(len(fits) - 1)]
        emphasis /= np.linalg.norm(emphasis)
        step = REACH / np.sqrt(width * outputs)

        # A head is one output of one anchor. Each term of phi serves a run of heads, with one whitening.
        count = len(fits) * outputs
        terms = max(TERM_COLUMNS // width, 2)
        if count <= terms:
            groups = [slice(head, head + 1) for head in range(count)]
        else:
            edges = np.unique(np.r_[0, np.linspace(1, len(fits), min(terms, len(fits))).round().astype(int)]) * outputs
            groups = [slice(low, high) for low, high in pairwise(edges)]
        head_loss, head_emphasis = np.repeat(losses, outputs), np.repeat(emphasis, outputs)
        curvatures = np.hstack([fit.curvatures for fit in fits]) / head_loss
        penalties = np.repeat([fit.penalty / fit.objective for fit in fits], outputs, axis=0)
        whiteners = list(each(lambda g: objective.whitener(curvatures[:, g].mean(1), penalties[g].mean(0)), groups))

        far = self._ball().stretch(unit(rng.normal(size=(BALL_QUERIES, models.shape[1]))))
        if self.classes == 1:  # The optimum to come may be sharp, so look further out too.
            far *= np.geomspace(1, 10, len(far))[:, None]
        at_far = self.loss.value(scores_of(objective.Z[:1024], far), objective.y[:1024])
        far_mean = np.average(at_far, axis=0, weights=objective.shares[:1024])
        far_scale = BALL_SHARE * REACH / np.sqrt(len(far)) / np.maximum(far_mean, 0.1)

        def fill(block: Rows, parts: Parts) -> None:
            plain, views = parts
            Z = with_intercept(block.X, self.center)
            values, slopes, bends = self.loss.terms(scores_of(Z, models), block.y)
            plain[:, 0] = 0.1
            plain[:, 1 : 1 + len(fits)] = values * (0.1 * emphasis / losses)
            plain[:, 1 + len(fits) :] = (self.loss.value(scores_of(Z, far), block.y) - far_mean) * far_scale
            slopes, bends = (t.transpose(2, 1, 0).reshape(count, -1) for t in (slopes, bends))
            factor = (step * head_emphasis / head_loss)[:, None]
            slopes, bends = slopes * factor, bends * factor
            for (u, s, h), group, whiten in zip(views, groups, whiteners, strict=True):
                np.matmul(whiten.T, Z.T, out=u.T)
                s[:] = slopes[group].T
                h[:] = bends[group].sum(0) * (step / np.sqrt(2 * s.shape[1]))

        embedding = Moments(fill, width, [g.stop - g.start for g in groups], 1 + len(fits) + len(far))
        embedding.slack = SLACK
        return embedding
