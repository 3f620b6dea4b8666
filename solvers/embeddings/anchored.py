"""phi for training a linear model.

Near an anchor, a sum of losses is decided by its value, gradient and Hessian there. A coreset that
matches the three at several anchors trains like the full data at every penalty in between. One more
anchor at the origin, and the loss at a few queries on the global ball, keep it sound far from them all.
"""

from itertools import pairwise

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..numerics.arrays import TINY, Array
from ..numerics.linalg import scattered, squared_lengths, squared_norms, with_intercept
from ..numerics.parallel import each
from ..numerics.whitening import folding, have_full_whitener, shortened, whitened, whitener_of
from ..queries import unit
from .anchors import REACH, Anchors
from .base import surveyed
from .fitting import column, scores_of
from .judge import AnchorJudge
from .moments import Moments, Term

PRIMARY = 2.0  # The weight of the anchor at the user's own penalty, against 1 for the others.
SLACK = 1e-6
VALUE = 0.1  # The weight of an anchor's value, and of the constant. Neither moves an optimum.
TERM_COLUMNS = 640  # Columns in all whitened copies of a row. Past this, anchors share a whitening.
CURVED_COLUMNS = 400  # Columns in all the copies whose Hessians are matched. Each costs its width squared a row.
FLAT_SLACK = 3e-4  # With no Hessian, a ridge stands in for it, as wide rows are nearly orthogonal.
FOLDED_WIDTHS = (256, 1024)
MAX_SAMPLED = 10**5  # Models of more parameters get no far or near queries, which would fill the memory.
BALL_QUERIES = 32
BALL_SHARE = 0.2  # The ball's part of phi, against the anchors'.
NEAR_QUERIES = 160  # For a rough loss: queries around the anchors at which phi takes what the moments miss.
NEAR_RADII = (0.02, 1.5)  # Their distances, in the metric of Hessian over loss.
SCARCE_CURVATURE = 0.15  # With too few rows to match everything, gradients come first: Hessians count this much,
SCARCE_FAR = 0.1  # and the origin and the ball this much.
FLAT_SURVEY = 4096  # With no Hessian, only values are totalled on a sample, and this many rows do.
CELL_PARAMETERS, MAX_CELL = 4, 1024  # A cell needs a few rows for each parameter, but costs the cube of its size.
SCARCE_SURVEY = 16  # Such Hessians are totalled on this many rows for each one kept.


class Anchored(Moments):
    """Each anchor's value, gradient and Hessian over its scale, in coordinates whitened by that Hessian.

    A *head* is one output of one anchor. Each term of phi serves a run of heads, with one whitening.
    """

    def __init__(self, anchors: Anchors, size: int, rng: np.random.Generator) -> None:
        self._anchors, self._loss = anchors, anchors.objective.loss
        fits = [*anchors.fits, anchors.at_origin]
        self._fold = self._folding(size)
        outputs, width = fits[0].model.shape if self._fold is None else (len(fits[0].model), self._fold.shape[1])
        ample = anchors.ample(size)
        self._survey_rows = None if ample else SCARCE_SURVEY * size
        self.breadth = 1 if ample else 2.0
        self._far_share, self._bend = (1.0, 1.0) if ample else (SCARCE_FAR, SCARCE_CURVATURE)
        self._models = np.stack([fit.model.ravel() for fit in fits])
        self._scales = np.array([fit.scale for fit in fits])
        emphasis = np.r_[PRIMARY, np.ones(len(fits) - 2), self._far_share]
        self._emphasis = emphasis / np.linalg.norm(emphasis) / self._scales
        self._step = REACH / np.sqrt(width * outputs)

        terms = max(TERM_COLUMNS // width, 2)
        edges = np.arange(len(fits) * outputs + 1)
        if len(edges) > terms + 1:
            edges = np.r_[0, np.linspace(1, len(fits), min(terms, len(fits))).round().astype(int)] * outputs
        self._groups = [slice(low, high) for low, high in pairwise(edges)]
        self._curvatures = np.hstack([fit.curvatures / fit.scale for fit in fits])
        self._penalties = np.repeat([fit.penalty / fit.scale for fit in fits], outputs, axis=0)
        self._whiteners = list(each(self._whitener, self._groups))
        self._sample_queries(edges, rng)

        self._curved = [(number + 1) * width <= CURVED_COLUMNS for number in range(len(self._groups))]
        self.slack = SLACK if self._curved[0] else FLAT_SLACK
        self.judge = None if anchors.one_class else AnchorJudge(anchors)
        # A kinked loss hides from its slopes where the rows on one side lie. So for numbers, sum x is matched too.
        self._level = (
            0
            if anchors.rows.classes
            else self._far_share * self._step * np.sqrt(anchors.curvature / fits[-1].scale) / 3
        )
        slopes = [*np.diff(edges)[:-1], edges[-1] - edges[-2] + bool(self._level)]
        super().__init__(self._whiteners[0].shape[1], slopes, 1 + len(fits) + len(self._mean), self._curved)

    def cell(self, usual: int) -> int:
        return max(usual, min(CELL_PARAMETERS * self._models.shape[1], MAX_CELL))

    def _folding(self, size: int) -> Array | None:
        """For rows too wide to whiten, a map to about as many columns as the coreset can match."""
        objective, own = self._anchors.objective, self._anchors.fits[0]
        width = int(np.clip(size, *FOLDED_WIDTHS))
        if have_full_whitener(objective.Z):
            return None
        squares = objective.Z * objective.Z
        diagonal = (objective.shares * own.curvatures.mean(1)) @ squares + own.penalty
        worth = (objective.shares * squared_norms(own.slopes)) @ squares / np.maximum(diagonal, TINY)
        worth[-1] = np.inf  # The intercept.
        return folding(diagonal, worth, min(width, len(diagonal)))

    def _folded(self, Z: Array) -> Array:
        return Z if self._fold is None else Z @ self._fold

    def _whitener(self, heads: slice) -> Array:
        objective, penalty = self._anchors.objective, np.exp(np.log(self._penalties[heads] + TINY).mean(0))
        penalty = penalty if self._fold is None else penalty @ (self._fold * self._fold)
        weights = objective.shares * (self._curvatures[:, heads].mean(1) + objective.least_curvature / self._scales[0])
        return whitener_of(self._folded(objective.Z), weights, penalty, full=True)

    def _sample_queries(self, edges: Array, rng: np.random.Generator) -> None:
        """Draw the far queries on the ball, and a rough loss's near ones, and scale the losses at them."""
        anchors, objective = self._anchors, self._anchors.objective
        far = BALL_QUERIES if self._loss.bounded_slope and self._models.shape[1] < MAX_SAMPLED else 0
        self._far = anchors.ball().sample(far, rng) if far else self._models[:0]
        if anchors.one_class:  # The optimum to come may be sharp, so look further out too.
            self._far *= np.geomspace(1, 10, far)[:, None]
        near = NEAR_QUERIES if self._loss.rough and self._models.shape[1] < MAX_SAMPLED else 0
        self._near = np.where(np.arange(near) % 3, 0, rng.integers(len(self._models), size=near))  # Mostly the own.
        term = np.searchsorted(edges, self._near, side="right") - 1
        directions = (
            unit(rng.normal(size=(near, self._whiteners[0].shape[1]))) * np.geomspace(*NEAR_RADII, near)[:, None]
        )
        for number, whiten in enumerate(self._whiteners):
            directions[term == number] @= whiten.T
        self._offsets = directions if self._fold is None else directions @ self._fold.T

        some = scattered(len(objective.y), 2048)
        sampled, shares = self._sampled(objective.Z[some], objective.y[some]), objective.shares[some]
        self._mean = np.average(sampled, axis=0, weights=shares)
        spread = np.sqrt(np.average((sampled - self._mean) ** 2, axis=0, weights=shares))[far:]
        self._scale = np.r_[
            self._far_share * BALL_SHARE * REACH / np.sqrt(BALL_QUERIES) / np.maximum(self._mean[:far], 0.1),
            1 / np.sqrt(max(near, 1)) / np.maximum(spread, 1e-3 * self._scales[self._near]),
        ]

    def _sampled(self, Z: Array, y: Array) -> Array:
        """The loss at the far queries, then its remainder beyond first order at the near ones."""
        loss, y = self._loss, column(y)
        far = loss.value(scores_of(Z, self._far), y)[:, 0] if len(self._far) else np.empty((len(y), 0))
        if not len(self._near):
            return far
        scores, moves = scores_of(Z, self._models), scores_of(Z, self._offsets)
        expected = loss.value(scores, y)[:, 0, self._near] + loss.terms(scores, y)[1][:, 0, self._near] * moves[:, 0]
        return np.hstack([far, loss.value(scores[..., self._near] + moves, y)[:, 0] - expected])

    def _heads(self, rows: Rows) -> tuple[Array, Array, Array, Array]:
        """The centred rows, each anchor's value, and each head's slope and curvature, scaled for phi."""
        Z = with_intercept(rows.X, self._anchors.center)
        values, slopes, bends = self._loss.terms(scores_of(Z, self._models), column(rows.y))
        factor = (self._step * self._emphasis)[:, None, None]
        slopes = np.multiply(slopes.T, factor, order="C").reshape(-1, len(rows))
        bends = np.multiply(bends.T, factor * (self._bend * self._step / np.sqrt(2)), order="C").reshape(-1, len(rows))
        if self._level:
            slopes = np.vstack([slopes, np.full(len(rows), self._level)])
        return Z, values[:, 0], slopes, bends

    def fill(self, rows: Rows, plain: Array, terms: list[Term]) -> None:
        Z, values, slopes, bends = self._heads(rows)
        plain[:, 0] = VALUE
        plain[:, 1 : 1 + len(self._models)] = values * (VALUE * self._emphasis)
        plain[:, 1 + len(self._models) :] = (self._sampled(Z, rows.y) - self._mean) * self._scale
        folded = self._folded(Z)
        for (u, s, h), heads, whiten, curved in zip(terms, self._groups, self._whiteners, self._curved, strict=True):
            u[:] = whitened(folded, whiten)
            s[:] = slopes[heads.start : heads.start + s.shape[1]].T
            h[:] = bends[heads].sum(0) / np.sqrt(heads.stop - heads.start) if curved else 0

    def survey(self, rows: Rows, most: int, rng: np.random.Generator) -> tuple[Array, Array | None]:
        """An error in the gradient moves the optimum; one in the Hessian only scales the anchor's own error.

        So for many rows only the gradients are exact, and norms come from one whitening for all heads.
        """
        sample_rows = min(most // 2, self._survey_rows or most) if any(self._curved) else FLAT_SURVEY
        if len(rows) < (4 if self._survey_rows is None else 1.5) * sample_rows and not rows.is_sparse:
            return super().survey(rows, most, rng)
        whiten = shortened(self._whitener(slice(None)) if self._survey_rows is None else self._whiteners[0])

        def measure(block: Rows) -> tuple[Array, Array]:
            Z, _, slopes, bends = self._heads(block)
            length = squared_lengths(self._folded(Z), whiten)
            norms = np.sqrt(length * (squared_norms(slopes.T) + length * squared_norms(bends.T)))
            return norms, (slopes * block.weights) @ Z

        importance, gradients = surveyed(rows, measure, 6 * len(self._penalties) + 2 * rows.filled)
        total = self.total_of(subsample(rows, sample_rows, rng, importance))
        for moments, heads, count, whiten in zip(
            self._split(total), self._groups, self._slopes, self._whiteners, strict=True
        ):
            moments[:count] = self._folded(gradients[heads.start : heads.start + count]) @ whiten
        return importance, total
