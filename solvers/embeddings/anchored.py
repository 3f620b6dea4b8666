"""phi for training a linear classifier.

Near an anchor, a sum of losses is decided by its value, gradient and Hessian there. A coreset that
matches the three at several anchors trains like the full data at every penalty in between. The loss
at a few queries from the global ball keeps it sound far from all of them.
"""

from itertools import pairwise

import numpy as np

from ..anchors import REACH, Anchors, scores_of
from ..arrays import Array
from ..linalg import squared_norms, with_intercept
from ..parallel import each
from ..rows import Rows
from ..sampling import pilot
from .base import floored
from .moments import Moments, Term

PRIMARY = 2.0  # The weight of the anchor at the user's own penalty, against 1 for the others.
VALUE = 0.1  # The weight of an anchor's value, and of the constant. Neither moves an optimum.
TERM_COLUMNS = 640  # Columns in all whitened copies of a row. Past this, anchors share a whitening.
BALL_QUERIES = 32
BALL_SHARE = 0.2  # The ball's part of phi, against the anchors'.
WITNESSES = 2**16  # For four times as many rows, all but the gradients are totalled over a sample this large.


class Anchored(Moments):
    """Each anchor's value, gradient and Hessian over its mean loss, in coordinates whitened by that Hessian.

    A *head* is one output of one anchor. Each term of phi serves a run of heads, with one whitening.
    """

    slack = 1e-6

    def __init__(self, anchors: Anchors, rng: np.random.Generator) -> None:
        self._anchors, objective, fits = anchors, anchors.objective, anchors.fits
        outputs, width = fits[0].model.shape
        self._models = np.stack([fit.model.ravel() for fit in fits])
        emphasis = np.r_[PRIMARY, np.ones(len(fits) - 1)]
        self._emphasis = emphasis / np.linalg.norm(emphasis) / [fit.objective for fit in fits]
        self._step = REACH / np.sqrt(width * outputs)

        terms = max(TERM_COLUMNS // width, 2)
        edges = np.arange(len(fits) * outputs + 1)
        if len(edges) > terms + 1:
            edges = np.unique(np.r_[0, np.linspace(1, len(fits), min(terms, len(fits))).round().astype(int)]) * outputs
        self._groups = [slice(low, high) for low, high in pairwise(edges)]
        self._curvatures = np.hstack([fit.curvatures / fit.objective for fit in fits])
        self._penalties = np.repeat([fit.penalty / fit.objective for fit in fits], outputs, axis=0)
        self._whiteners = list(each(self._whitener, self._groups))

        self._far = anchors.ball().sample(BALL_QUERIES, rng)
        if anchors.classes == 1:  # The optimum to come may be sharp, so look further out too.
            self._far *= np.geomspace(1, 10, BALL_QUERIES)[:, None]
        some = slice(None, None, -(-len(objective.Z) // 1024))
        at_far = anchors.loss.value(scores_of(objective.Z[some], self._far), objective.y[some])
        self._far_mean = np.average(at_far, axis=0, weights=objective.shares[some])
        self._far_scale = BALL_SHARE * REACH / np.sqrt(BALL_QUERIES) / np.maximum(self._far_mean, 0.1)
        super().__init__(width, np.diff(edges).tolist(), 1 + len(fits) + BALL_QUERIES)

    def _whitener(self, heads: slice) -> Array:
        return self._anchors.objective.whitener(self._curvatures[:, heads].mean(1), self._penalties[heads].mean(0))

    def _heads(self, rows: Rows) -> tuple[Array, Array, Array, Array]:
        """The centred rows, each anchor's value, and each head's slope and curvature, scaled for phi."""
        Z = with_intercept(rows.X, self._anchors.center)
        values, slopes, bends = self._anchors.loss.terms(scores_of(Z, self._models), rows.y)
        factor = (self._step * self._emphasis)[:, None, None]
        slopes, bends = (np.multiply(t.T, factor, order="C").reshape(-1, len(Z)) for t in (slopes, bends))
        return Z, values, slopes, bends * (self._step / np.sqrt(2))

    def fill(self, rows: Rows, plain: Array, terms: list[Term]) -> None:
        Z, values, slopes, bends = self._heads(rows)
        far = self._anchors.loss.value(scores_of(Z, self._far), rows.y)
        plain[:, 0] = VALUE
        plain[:, 1:-BALL_QUERIES] = values * (VALUE * self._emphasis)
        plain[:, -BALL_QUERIES:] = (far - self._far_mean) * self._far_scale
        for (u, s, h), heads, whiten in zip(terms, self._groups, self._whiteners, strict=True):
            np.matmul(whiten.T, Z.T, out=u.T)
            s[:] = slopes[heads].T
            h[:] = bends[heads].sum(0) / np.sqrt(s.shape[1])

    def survey(self, rows: Rows, rng: np.random.Generator) -> tuple[Array, Array | None]:
        """An error in the gradient moves the optimum; one in the Hessian only scales the anchor's own error.

        So for many rows only the gradients are exact, and norms come from one whitening for all heads.
        """
        if len(rows) < 4 * WITNESSES:
            return super().survey(rows, rng)
        whiten = self._whitener(slice(None))

        def measure(block: Rows) -> tuple[Array, Array]:
            Z, _, slopes, bends = self._heads(block)
            length = squared_norms(Z @ whiten)
            norms = np.sqrt(length * (squared_norms(slopes.T) + length * squared_norms(bends.T)))
            return norms, (slopes * block.weights) @ Z

        norms, gradients = [], np.zeros((len(self._penalties), len(whiten)))
        for part, gradient in rows.scan(measure, self.width):
            norms.append(part)
            gradients += gradient
        importance = floored(np.concatenate(norms), rows)
        total = self.total_of(pilot(rows, WITNESSES, rng, importance))
        for moments, heads, whiten in zip(self._split(total), self._groups, self._whiteners, strict=True):
            moments[: -len(whiten)] = gradients[heads] @ whiten
        return importance, total
