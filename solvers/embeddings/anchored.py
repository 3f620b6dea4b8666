"""phi for training a linear classifier.

Near an anchor, a sum of losses is decided by its value, gradient and Hessian there. A coreset that
matches the three at several anchors trains like the full data at every penalty in between. One more
anchor at the centre of the global ball, and the loss at a few queries on it, keep it sound far from them all.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..numerics.arrays import TINY, Array
from ..numerics.linalg import scattered, squared_norms, with_intercept
from ..numerics.parallel import each
from ..queries import unit
from .anchors import REACH, Anchors
from .base import Judge, surveyed
from .fitting import column, scores_of
from .moments import Moments, Term

PRIMARY = 2.0  # The weight of the anchor at the user's own penalty, against 1 for the others.
CURVED_WIDTH = 128  # Wider Hessians are left out: they cost d^2 a row, and no coreset could match them.
CURVED_SLACK, FLAT_SLACK = 1e-6, 0.03
VALUE = 0.1  # The weight of an anchor's value, and of the constant. Neither moves an optimum.
TERM_COLUMNS = 640  # Columns in all whitened copies of a row. Past this, anchors share a whitening.
BALL_QUERIES = 32
BALL_SHARE = 0.2  # The ball's part of phi, against the anchors'.
NEAR_QUERIES = 160  # For a rough loss: queries around the anchors at which phi takes what the moments miss.
NEAR_RADII = (0.02, 1.5)  # Their distances, in the metric of Hessian over loss.


class Anchored(Moments):
    """Each anchor's value, gradient and Hessian over its mean loss, in coordinates whitened by that Hessian.

    A *head* is one output of one anchor. Each term of phi serves a run of heads, with one whitening.
    """

    def __init__(self, anchors: Anchors, size: int, rng: np.random.Generator) -> None:
        self._anchors, objective, fits = (
            anchors,
            anchors.objective,
            [anchors.fits[0], anchors.at_origin, *anchors.fits[1:]],
        )
        outputs, width = fits[0].model.shape
        self._models = np.stack([fit.model.ravel() for fit in fits])
        emphasis = np.r_[PRIMARY, np.ones(len(fits) - 1)]
        self._emphasis = emphasis / np.linalg.norm(emphasis) / [fit.scale for fit in fits]
        self._step = REACH / np.sqrt(width * outputs)

        terms = max(TERM_COLUMNS // width, 3)
        edges = np.arange(len(fits) * outputs + 1)
        if len(edges) > terms + 1:
            edges = np.r_[0, 1, np.linspace(2, len(fits), min(terms, len(fits)) - 1).round().astype(int)] * outputs
        self._groups = [slice(low, high) for low, high in pairwise(edges)]
        self._curvatures = np.hstack([fit.curvatures / fit.scale for fit in fits])
        self._penalties = np.repeat([fit.penalty / fit.scale for fit in fits], outputs, axis=0)
        self._whiteners = list(each(self._whitener, self._groups))

        far = BALL_QUERIES if objective.loss.bounded_slope else 0
        self._far = anchors.ball().sample(far, rng)
        if anchors.one_class:  # The optimum to come may be sharp, so look further out too.
            self._far *= np.geomspace(1, 10, far)[:, None]
        count = NEAR_QUERIES if anchors.objective.loss.rough else 0
        self._near = np.where(np.arange(count) % 3, 0, rng.integers(len(fits), size=count))  # Mostly the user's own.
        term = np.searchsorted(edges, self._near, side="right") - 1
        self._offsets = unit(rng.normal(size=(count, width))) * np.geomspace(*NEAR_RADII, count)[:, None]
        for number, whiten in enumerate(self._whiteners):
            self._offsets[term == number] = self._offsets[term == number] @ whiten.T

        some = scattered(len(objective.Z), 2048)
        sampled, shares = self._sampled(objective.Z[some], objective.y[some]), objective.shares[some]
        self._mean = np.average(sampled, axis=0, weights=shares)
        spread = np.sqrt(np.average((sampled - self._mean) ** 2, axis=0, weights=shares))[far:]
        self._scale = np.r_[
            BALL_SHARE * REACH / np.sqrt(BALL_QUERIES) / np.maximum(self._mean[:far], 0.1),
            1 / np.sqrt(max(count, 1)) / np.maximum(spread, 1e-3 * np.array([fit.scale for fit in fits])[self._near]),
        ]
        self.judge = None if anchors.one_class else _AnchorJudge(anchors)
        self.slack = CURVED_SLACK if width <= CURVED_WIDTH else FLAT_SLACK
        super().__init__(width, np.diff(edges).tolist(), 1 + len(fits) + len(self._mean), curved=width <= CURVED_WIDTH)

    def _whitener(self, heads: slice) -> Array:
        penalty = np.exp(np.log(self._penalties[heads] + TINY).mean(0))
        return self._anchors.objective.whitener(self._curvatures[:, heads].mean(1), penalty)

    def _sampled(self, Z: Array, y: Array) -> Array:
        """The loss at the far queries, then its remainder beyond first order at the near ones."""
        loss = self._anchors.objective.loss
        y = column(y)
        far = loss.value(scores_of(Z, self._far), y)[:, 0] if len(self._far) else np.empty((len(Z), 0))
        if not len(self._near):
            return far
        scores, moves = scores_of(Z, self._models), scores_of(Z, self._offsets)
        expected = loss.value(scores, y)[:, 0, self._near] + loss.terms(scores, y)[1][:, 0, self._near] * moves[:, 0]
        return np.hstack([far, loss.value(scores[..., self._near] + moves, y)[:, 0] - expected])

    def _heads(self, rows: Rows) -> tuple[Array, Array, Array, Array]:
        """The centred rows, each anchor's value, and each head's slope and curvature, scaled for phi."""
        Z = with_intercept(rows.X, self._anchors.center)
        values, slopes, bends = self._anchors.objective.loss.terms(scores_of(Z, self._models), column(rows.y))
        factor = (self._step * self._emphasis)[:, None, None]
        slopes, bends = (np.multiply(t.T, factor, order="C").reshape(-1, len(Z)) for t in (slopes, bends))
        return Z, values[:, 0], slopes, bends * (self._step / np.sqrt(2) * bool(self._second))

    def fill(self, rows: Rows, plain: Array, terms: list[Term]) -> None:
        Z, values, slopes, bends = self._heads(rows)
        plain[:, 0] = VALUE
        plain[:, 1 : 1 + len(self._models)] = values * (VALUE * self._emphasis)
        plain[:, 1 + len(self._models) :] = (self._sampled(Z, rows.y) - self._mean) * self._scale
        for (u, s, h), heads, whiten in zip(terms, self._groups, self._whiteners, strict=True):
            u.T[:] = whiten.T @ Z.T
            s[:] = slopes[heads].T
            h[:] = bends[heads].sum(0) / np.sqrt(s.shape[1])

    def survey(self, rows: Rows, most: int, rng: np.random.Generator) -> tuple[Array, Array | None]:
        """An error in the gradient moves the optimum; one in the Hessian only scales the anchor's own error.

        So for many rows only the gradients are exact, and norms come from one whitening for all heads.
        """
        if len(rows) < 2 * most:
            return super().survey(rows, most, rng)
        whiten = self._whitener(slice(None))

        def measure(block: Rows) -> tuple[Array, Array]:
            Z, _, slopes, bends = self._heads(block)
            length = squared_norms((whiten.T @ Z.T).T)
            norms = np.sqrt(length * (squared_norms(slopes.T) + length * squared_norms(bends.T)))
            return norms, (slopes * block.weights) @ Z

        importance, gradients = surveyed(rows, measure, self.width)
        total = self.total_of(subsample(rows, most // 2, rng, importance))
        for moments, heads, whiten in zip(self._split(total), self._groups, self._whiteners, strict=True):
            moments[: heads.stop - heads.start] = gradients[heads] @ whiten
        return importance, total


@dataclass(frozen=True, eq=False)
class _AnchorJudge(Judge):
    anchors: Anchors

    @property
    def parameters(self) -> int:
        return self.anchors.origin.size

    def losses(self, rows: Rows) -> Array:
        objective, model = self.anchors.objective, self.anchors.fits[0].model

        def losses(block: Rows) -> Array:
            scores = scores_of(with_intercept(block.X, objective.center), model[None])
            return objective.loss.value(scores, column(block.y))[:, 0, 0]

        return rows.per_row(losses)

    def regret(self, core: Rows) -> float:
        """The divergence, on the anchors' sample, between the trained model and the best: the worst of any."""
        anchors, objective = self.anchors, self.anchors.objective

        regrets = []
        for best in anchors.fits[: anchors.likely]:
            for trained in objective.over(core).optima(best.model, best.penalty):
                expected = best.objective + np.vdot(objective.gradient(best), trained.model - best.model)
                regrets.append((objective.at(trained.model, best.penalty).objective - expected) / best.scale)
        return float(max(regrets))
