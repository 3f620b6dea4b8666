"""Fit penalised linear models: on a small weighted sample, and from there on all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..data.rows import Rows
from ..numerics.arrays import TINY, Array
from ..numerics.descent import Descent
from ..numerics.linalg import with_intercept
from ..numerics.parallel import each
from ..numerics.whitening import have_full_whitener, whitener_of

TOLERANCE = 1e-5  # Relative excess loss at which a sample's fit stops: well below the sample's own error.
ROUNDING = 1e-15
MAX_STEPS = 40
DIAGONAL_STEPS = 120  # With a diagonal preconditioner, steps are cheaper and more are needed.
NEWTON_WIDTH = 100  # Up to this many columns, a Hessian costs only a few gradients.
REFRESH = 12  # Otherwise, the steps between Hessians.
FEW_MODELS = 40  # Scores of fewer are stored column by column, so that NumPy's inner loops stay long.


class Smooth(Protocol):
    """A loss of a linear model's scores, as fitting sees it.

    Scores have the shape (rows, outputs, models), and y the shape (rows, 1, 1). Values have one output.
    """

    @property
    def l2(self) -> float: ...

    @property
    def rough(self) -> bool:
        """Whether `terms` gives a stand-in, and not the true derivatives."""

    @property
    def relaxation(self) -> "Smooth | None":
        """For a loss that is not convex, the convex one from whose fit users set out."""

    @property
    def bounded_slope(self) -> bool:
        """Whether the loss grows no faster than the score, so that models far from the optimum can be matched too."""

    def outputs(self, classes: int) -> int: ...

    def intercept(self, rows: Rows) -> Array | float:
        """The best score for all rows alike."""

    def value(self, scores: Array, y: Array) -> Array: ...

    def terms(self, scores: Array, y: Array) -> tuple[Array, Array, Array]:
        """Value, slope, and a curvature that is not negative."""

    def around(self, scores: Array, y: Array, shares: Array) -> "Smooth":
        """Itself, or a copy whose smoothing suits a model with these scores."""

    def scale(self, objective: float, slopes: Array, curvatures: Array, shares: Array) -> float:
        """The size against which an excess loss counts as large."""


def scores_of(Z: Array, queries: Array) -> Array:
    """w.x + b, of shape (rows, outputs, queries)."""
    models = queries.reshape(-1, Z.shape[1])
    if len(models) < FEW_MODELS:
        return (models @ Z.T).reshape(len(queries), -1, Z.shape[0]).T
    by_output = queries.reshape(len(queries), -1, Z.shape[1]).transpose(1, 0, 2).reshape(models.shape)
    return (Z @ by_output.T).reshape(Z.shape[0], -1, len(queries))


def column(y: Array) -> Array:
    """y in the shape that goes with scores."""
    return y[:, None, None]


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, of shape (outputs, columns), and how it does on the sample."""

    model: Array
    penalty: Array  # For each column.
    objective: float  # Mean loss plus penalty.
    scale: float
    scores: Array
    slopes: Array
    curvatures: Array


@dataclass(frozen=True, eq=False)
class Objective:
    """The mean of a loss over rows Z = (x - center, 1), whose `shares` sum to 1."""

    loss: Smooth
    Z: Array
    y: Array
    shares: Array
    center: Array
    least_curvature: float = 0.0  # It keeps Newton's steps finite where every row's loss is flat or straight.

    def over(self, rows: Rows, total: float | None = None) -> "Objective":
        """The same objective on other rows, which are part of a data set of this `total` weight."""
        shares = rows.weights / (total or rows.weights.sum())
        return replace(self, Z=with_intercept(rows.X, self.center), y=rows.y, shares=shares)

    def terms(self, scores: Array) -> tuple[Array, Array, Array]:
        with np.errstate(all="ignore"):  # A trial step may overflow. It is then taken back.
            return self.loss.terms(scores, column(self.y))

    def at(self, model: Array, penalty: Array) -> Fit:
        scores = (model @ self.Z.T).T
        values, slopes, curvatures = (term[..., 0] for term in self.terms(scores[..., None]))
        with np.errstate(all="ignore"):
            objective = float(self.shares @ values[:, 0] + (penalty * model**2).sum() / 2)
            scale = max(self.loss.scale(objective, slopes, curvatures, self.shares), np.sqrt(TINY))
        return Fit(model, penalty, np.inf if np.isnan(objective) else objective, scale, scores, slopes, curvatures)

    def gradient(self, fit: Fit) -> Array:
        return (fit.slopes.T * self.shares) @ self.Z + fit.penalty * fit.model

    def whitener(self, curvature: Array, penalty: Array) -> Array:
        return whitener_of(self.Z, self.shares * (curvature + self.least_curvature), penalty)

    def preconditioner(self, fit: Fit) -> list[Array]:
        """A whitener of each output's Hessian, or one for them all."""
        curvatures = fit.curvatures.T if self.Z.shape[1] <= NEWTON_WIDTH else [fit.curvatures.mean(1)]
        return [self.whitener(curvature, fit.penalty) for curvature in curvatures]

    def minimum(self, start: Array, penalty: Array) -> Fit:
        """L-BFGS, preconditioned by the Hessian. For one output and few columns that is Newton's method."""
        newton = len(start) == 1 and start.shape[1] <= NEWTON_WIDTH
        descent = Descent(start, memory=0 if newton else REFRESH)
        fit = trial = self.at(start, penalty)
        gain = np.inf
        steps = MAX_STEPS if have_full_whitener(self.Z) else DIAGONAL_STEPS
        while descent.steps < steps and not descent.stuck:
            if descent.accepts(trial.objective):
                fit = trial
                if newton or descent.steps % REFRESH == 0:
                    whiteners = self.preconditioner(fit)
                before, gain = gain, descent.advance(fit.objective, self.gradient(fit), whiteners) / fit.scale
                # Near the optimum, Newton's gains collapse. If they only decay, one extreme row is hiding the others.
                if gain < TOLERANCE and (not newton or self.loss.rough or gain < max(before / 5, ROUNDING)):
                    break
            else:
                descent.retreat()
            trial = self.at(descent.trial, penalty)
        return fit

    def trained(self, near: Array, penalty: Array) -> Fit:
        """The minimum, reached from a model `near` it, or else the local one that a user's fit would reach."""
        if self.loss.relaxation is not None:
            near = replace(self, loss=self.loss.relaxation).minimum(0 * near, penalty).model
        return self.minimum(near, penalty)

    def on_all(self, rows: Rows, models: Array) -> tuple[Array, Array]:
        """The mean loss over these rows of each model, and its gradient, from one pass."""
        total, count = rows.weights.sum(), len(models)

        def sums(block: Rows) -> Array:
            part = self.over(block, total)
            values, slopes, _ = part.terms(scores_of(part.Z, models.reshape(count, -1)))
            with np.errstate(all="ignore"):
                gradients = (slopes.T.reshape(-1, len(block)) * part.shares) @ part.Z
                return np.column_stack([part.shares @ values[:, 0], gradients.reshape(count, -1)])

        both = rows.summed(sums, 4 * models[..., 0].size)
        return both[:, 0], both[:, 1:].reshape(models.shape)

    def polished(self, fits: Sequence[Fit], rows: Rows, tolerance: float, passes: int) -> tuple[list[Fit], float]:
        """The optima on all rows. The sample's Hessians precondition them, and each pass serves them all.

        Also the relative excess loss that the first may still have.
        """
        descents = [Descent(fit.model, memory=passes) for fit in fits]
        whiteners = list(each(self.preconditioner, fits))
        active, gains = list(range(len(fits))), np.ones(len(fits))
        for _ in range(passes):
            losses, gradients = self.on_all(rows, np.stack([descents[i].trial for i in active]))
            for i, loss, gradient in zip(active.copy(), losses, gradients, strict=True):
                descent, penalty = descents[i], fits[i].penalty
                objective = loss + (penalty * descent.trial**2).sum() / 2
                if descent.accepts(objective):
                    gain = descent.advance(objective, gradient + penalty * descent.trial, whiteners[i])
                    gains[i] = gain / fits[i].scale
                    if gains[i] < tolerance:
                        active.remove(i)
                else:
                    descent.retreat()
                    if descent.stuck:
                        active.remove(i)
            if not active:
                break
        return [self.at(descent.model, fit.penalty) for descent, fit in zip(descents, fits, strict=True)], gains[0]
