"""The linear models that a user may plausibly fit: anchors along the regularisation path, and a global ball."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ..data.rows import Rows
from ..data.sampling import subsample
from ..numerics.arrays import Array
from ..numerics.linalg import squared_lengths, squared_norms, typical_row, usual_mean, with_intercept
from ..numerics.parallel import each
from ..numerics.whitening import shortened
from ..queries import Region
from .fitting import Fit, Objective, Smooth, column

SAMPLE_ROWS = 6000  # The sample on which anchors are first fitted, and which gives their Hessians.
SAMPLE_ROUNDS = 4  # Each round adds the rows that the last fit got wrong, which nearly separable data needs.
INSPECTED_ROWS = 2**17  # Of a longer table, so many rows may stand in for all in those rounds.
TRUSTED = 0.05  # A fit is trusted once its losses on all rows and on the sample differ by less than this share.
UNSEEN = 100  # And once no row's leverage is so many times that of all others, as one in a direction new to it is.
SMOOTHINGS = 8  # Most times that a fit is repeated because its residuals shrank, and its smoothing with them.
MAX_ANCHORS = 5
PATH_STEPS = 12  # Most penalties fitted along the path; they are at least a factor of 8 apart.
LARGE_MODEL = 500  # With more parameters, no coreset can match many anchors, so the path has a third of the steps.
DISTINCT = 0.1  # Anchors closer than this, as the root of their relative divergence, count as one.
FLAT = 1e-13  # The least curvature of a row, against the mean at the origin.
LEAST_STRENGTH = 1e-10  # The weakest penalty on the path, against the narrowest column's curvature.
MARGIN_CURVATURE = 0.25  # A margin has no unit, so all classifiers take the logistic loss's curvature at 0.
UNSCALED = 10  # Columns count as unscaled if a variance is further from 1 than this factor.
REACH = 0.5  # The length of a typical step away from an anchor, in the metric of Hessian over loss.
POLISHED = 1e-5  # An anchor's excess loss, against that of a uniform sample of the coreset's size.
SCARCE_PASSES = 40  # The most passes over all rows that reaching it may take,
AMPLE_PASSES, AMPLE_ROWS = 3, 200_000  # or, if the coreset can match Hessians, the most passes and rows read in all.
CONVERGED = 1e-13  # The relative excess loss of a fit that is final.
MAX_PASSES = 300


class SampleFit:
    """The model at the user's own penalty, fitted to a sample that holds the rows which matter to it.

    Models act on rows (x - center, 1). `origin` is the zero model for classes, and the best constant for numbers.
    """

    def __init__(self, loss: Smooth, rows: Rows, rng: np.random.Generator, l2: Array | None = None) -> None:
        """`l2` replaces the loss's own penalty."""
        self.inspected = rows  # The rows on which a fit is checked.
        self.rows, self.center = rows, typical_row(rows.probes(256).X)
        self.strength: Any = (loss.l2 if l2 is None else l2) / rows.weights.sum()
        self.constant = np.zeros((loss.outputs(rows.classes), rows.width + 1))
        self.one_class = bool(rows.classes) and rows.y.min() == rows.y.max()
        if not self.one_class:
            self.constant[:, -1] = loss.intercept(rows)
        self.origin = np.zeros_like(self.constant) if rows.classes else self.constant
        if self.one_class:  # No optimum exists until a stream brings a second class.
            self._adopt(loss, subsample(rows, SAMPLE_ROWS, rng))
            self.own = self.objective.at(self.origin, self.penalty(self.strength))
        else:
            self.own = self._trusted_fit(loss, rng)

    @property
    def sampled(self) -> bool:
        """Whether the sample is less than all rows."""
        return len(self.objective.y) < len(self.rows)

    def penalty(self, strength: float | Array) -> Array:
        return np.append(strength + np.zeros(len(self.center)), 0)

    def _trusted_fit(self, loss: Smooth, rng: np.random.Generator) -> Fit:
        """Draw samples, by the importance that the last fit gives, until a fit holds on all rows."""
        rows = self.rows
        if (
            loss.bounded_slope and np.all(self.strength) and len(rows) > 2 * INSPECTED_ROWS
        ):  # No one row can then move the fit far.
            rows = subsample(rows, INSPECTED_ROWS, rng, _class_balance(rows))
        self.inspected, importance = rows, _class_balance(rows)
        start, trusted = self.constant, False
        for rounds_left in reversed(range(SAMPLE_ROUNDS)):
            self._adopt(loss, subsample(rows, max(SAMPLE_ROWS, 8 * rows.width), rng, importance))
            fit = self._fit_from(start)
            if trusted or not self.sampled or not rounds_left:
                break
            mean_loss, leverage = self._inspect(rows, fit, importance)
            misjudged = abs(mean_loss + (fit.penalty * fit.model**2).sum() / 2 - fit.objective) / fit.scale
            start, trusted = fit.model, misjudged < TRUSTED and leverage < UNSEEN
        return fit

    def _adopt(self, loss: Smooth, sample: Rows) -> None:
        self.sample, shares = sample, sample.weights / sample.weights.sum()
        Z = with_intercept(sample.X, self.center)
        self.mean, squares = (shares @ Z)[:-1], (shares @ (Z * Z))[:-1]  # Z is centred, so they do not cancel.
        variance = squares - self.mean**2
        self.variance = np.where(variance > np.maximum(1e-14 * squares, 1e-100), variance, 1.0)
        plain = Objective(loss.around(Z @ self.constant.T, sample.y, shares), Z, sample.y, shares, self.center)
        measured = float(shares @ plain.at(self.origin, self.penalty(0)).curvatures.mean(1))
        self.curvature = MARGIN_CURVATURE if sample.classes or not measured else measured
        self.objective = replace(plain, least_curvature=FLAT * self.curvature)

    def _fit_from(self, start: Array) -> Fit:
        penalty = self.penalty(self.strength)
        model = min((self.constant, start), key=lambda model: self.objective.at(model, penalty).objective)
        for _ in range(SMOOTHINGS):
            objective = self.objective
            fit = objective.trained(model, penalty)
            loss = objective.loss.around(fit.scores, objective.y, objective.shares)
            if loss == objective.loss:
                break
            model, self.objective = fit.model, replace(objective, loss=loss)
        return fit

    def _inspect(self, rows: Rows, fit: Fit, importance: Array) -> tuple[float, float]:
        """The mean loss of all rows, and the greatest leverage of one over that of all usual ones.

        Adds to `importance` each row's leverage, and how far it moves the fit.
        """
        whiten = shortened(self.objective.whitener(fit.curvatures.mean(1), fit.penalty))

        def inspect(block: Rows) -> tuple[float, Array]:
            Z = with_intercept(block.X, self.center)
            with np.errstate(all="ignore"):
                values, slopes, _ = self.objective.loss.terms((fit.model @ Z.T).T[..., None], column(block.y))
                leverage = squared_lengths(Z, whiten) / fit.scale
                scores = np.stack([leverage, np.sqrt(squared_norms(slopes[..., 0]) * leverage / fit.scale)])
                return float(block.weights @ values[:, 0, 0]), np.fmin(scores, 1e30).astype(np.float32)

        losses, parts = zip(*rows.scan(inspect, 4 * rows.filled), strict=True)
        importance /= usual_mean(importance, rows.weights)
        leverage, influence = (s / np.float64(max(usual_mean(s, rows.weights), 1e-100)) for s in np.hstack(parts))
        importance += leverage + 2 * influence
        return float(sum(losses) / rows.weights.sum()), float(leverage.max() / len(rows))

    def optimum(self) -> Array:
        """The converged model of all rows, as a query."""
        if self.one_class:
            return self.query(self.own.model)
        [fit], _ = self.objective.polished([self.own], self.rows, CONVERGED, MAX_PASSES)
        return self.query(fit.model)

    def query(self, model: Array) -> Array:
        """The same model in the data's own coordinates, flattened."""
        return np.column_stack([model[:, :-1], model[:, -1] - model[:, :-1] @ self.center]).ravel()


class Anchors(SampleFit):
    """Fits along the path. The first `likely` ones are at the user's own penalty.

    That is one fit, or two if the columns are unscaled: the user may well standardise them before fitting.
    """

    def __init__(self, loss: Smooth, rows: Rows, rng: np.random.Generator) -> None:
        super().__init__(loss, rows, rng)
        self.fits = [self.own]
        variance = np.where(self._amounts(), self.variance, 1.0)
        if self.strength and not self.one_class and np.abs(np.log(variance)).max() > np.log(UNSCALED):
            self.fits.append(self.objective.trained(self.own.model, self.penalty(self.strength * variance)))
        self.excess = self.origin.size / len(self.objective.y) * self.sampled  # Roughly, of the first on all rows.
        self.likely = len(self.fits)
        if not self.one_class:
            self.fits += self._spaced()
        # This penalty gives the metric of the standardised ball.
        self.at_origin = self.objective.at(self.origin, 4 * self.curvature * np.append(self.variance, 1))
        self.at_origin = replace(self.at_origin, scale=self.objective.at(self.origin, self.penalty(0)).scale)

    def _amounts(self) -> Array:
        """The columns that users standardise: not those of zeros and ones, nor the truly sparse ones of sparse rows."""
        X = self.sample.X
        filled, ones = ((X != 0).sum(0), (X == 1).sum(0))
        return (filled > ones) & (2 * filled > len(self.sample) * self.rows.is_sparse)

    def ample(self, size: int) -> bool:
        """Whether a coreset of this size has rows enough to match the anchors' Hessians."""
        return size >= self.origin.size * (self.origin.size + 1)

    def polish(self, size: int) -> "Anchors":
        """Move the anchors from the sample's optima to those of all rows, as closely as this size can use.

        A coreset that matches an anchor's Hessian makes up for the anchor's error, so few passes are spent for it.
        """
        passes = min(AMPLE_PASSES, AMPLE_ROWS // len(self.rows)) if self.ample(size) else SCARCE_PASSES
        if self.sampled and not self.one_class and passes > 1:
            tolerance = POLISHED * min(self.origin.size / size, 1)
            if self.objective.loss.rough or size < 1.25 * self.origin.size:  # Then other errors are far greater.
                tolerance *= 100
            self.fits, self.excess = self.objective.polished(self.fits, self.rows, tolerance, passes)
        return self

    def _spaced(self) -> list[Fit]:
        """Fits that lie as far along the path from the user's own, and from each other, as they can."""
        strongest = max(4 * self.curvature * self.variance.max(), self.strength)
        least = LEAST_STRENGTH * self.curvature * self.variance.min()
        weakest = min(max(self.strength / 100, least), strongest / 100)
        steps = PATH_STEPS if self.origin.size < LARGE_MODEL else PATH_STEPS // 3
        strengths = np.geomspace(strongest, weakest, min(steps, 1 + int(np.log(strongest / weakest) / np.log(8))))

        def follow(leg: tuple[Array, Array]) -> list[Fit]:
            model, fits = leg[0], []
            for strength in leg[1]:
                fits.append(self.objective.minimum(model, self.penalty(strength)))
                model = fits[-1].model
            return fits

        above, below = strengths[strengths > 2 * self.strength], strengths[strengths < self.strength / 2]
        stronger, weaker = each(follow, [(self.constant, above), (self.own.model, below)])
        path = [*stronger, self.own, *weaker]
        places = np.cumsum([0.0, *map(self.distance, path, path[1:])])
        chosen = [len(stronger)]
        while len(chosen) < MAX_ANCHORS:
            gaps = np.abs(places[:, None] - places[chosen]).min(1)
            if gaps.max() < DISTINCT:
                break
            chosen.append(int(gaps.argmax()))
        return [path[i] for i in chosen[1:]]

    def distance(self, a: Fit, b: Fit) -> float:
        """The root of two fits' relative divergence on the sample. Near an optimum, its square is twice the excess."""
        with np.errstate(all="ignore"):  # One of them may overflow on an extreme row, and is then NaN away.
            divergence = self.objective.shares @ np.abs(((a.slopes - b.slopes) * (a.scores - b.scores)).sum(1))
            return float(np.sqrt(divergence / np.sqrt(a.scale * b.scale)))

    def ball(self) -> Region:
        """The unit ball of the standardised columns."""
        scale = sparse.diags_array(np.append(1 / np.sqrt(self.variance), 1))
        return Region(np.zeros((1, self.origin.size)), _moved_origin(self.mean) @ scale)

    def regions(self) -> list[Region]:
        """An ellipsoid around each anchor, then the ball if the loss allows, in the data's own coordinates."""
        uncenter = _moved_origin(self.center)
        regions = [Region(self.query(fit.model)[None], uncenter @ self._ellipsoid(fit)) for fit in self.fits]
        if self.objective.loss.bounded_slope:
            ball = self.ball()
            regions.append(Region(ball.centers, uncenter @ ball.shape))
        return regions

    def _ellipsoid(self, fit: Fit) -> Array:
        """The models within `REACH`, or fewer if the loss of the most extreme row would run away among them."""
        shape = self.objective.whitener(fit.curvatures.mean(1), fit.penalty) * (REACH * np.sqrt(fit.scale))
        if self.objective.loss.bounded_slope:
            return shape
        Z = self.objective.Z
        extreme = shape.T @ (Z.T @ (np.arange(Z.shape[0]) == squared_lengths(Z, shortened(shape)).argmax()))
        step = shape @ extreme / np.linalg.norm(extreme)
        for share in 0.5 ** np.arange(30):
            ends = (self.objective.at(fit.model + side * share * step, fit.penalty).objective for side in (1, -1))
            if max(ends) < fit.objective + fit.scale:
                break
        return shape * share


def _class_balance(rows: Rows) -> Array:
    """An importance that gives half of a sample to the rows alike, and half to the classes alike."""
    if not rows.classes:
        return np.ones(len(rows))
    totals = rows.class_totals(rows.weights)
    return (1 + totals.sum() / rows.classes / totals.clip(1e-100))[rows.y]


def _moved_origin(center: Array) -> sparse.sparray:
    """The matrix that turns a model of the rows (x - center, 1) into the same model of (x, 1)."""
    return sparse.block_array([[sparse.eye_array(len(center)), None], [-center[None], np.ones((1, 1))]], format="csr")
