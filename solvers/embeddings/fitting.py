"""Fit a penalised linear classifier to a small weighted sample."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..numerics.arrays import Array
from ..numerics.linalg import second_moment, whitener

TOLERANCE = 1e-5  # Relative excess loss at which to stop: well below the sample's own error.
MAX_STEPS = 40
NEWTON_WIDTH = 100  # Up to this many columns, a Hessian costs only a few gradients.
REFRESH = 12  # Otherwise, the steps between Hessians.


class Smooth(Protocol):
    """What fitting needs of a `LinearClassifier`."""

    @property
    def l2(self) -> float: ...

    @property
    def rough(self) -> bool: ...

    def outputs(self, classes: int) -> int: ...

    def value(self, scores: Array, y: Array) -> Array: ...

    def terms(self, scores: Array, y: Array) -> tuple[Array, Array, Array]: ...


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, of shape (outputs, columns), and how it does on the sample."""

    model: Array
    penalty: Array  # For each column.
    objective: float  # Mean loss plus penalty.
    scores: Array
    slopes: Array
    curvatures: Array


@dataclass(frozen=True, eq=False)
class Objective:
    """The mean of a loss over rows Z, whose `shares` sum to 1."""

    loss: Smooth
    Z: Array
    y: Array
    shares: Array

    def at(self, model: Array, penalty: Array) -> Fit:
        scores = self.Z @ model.T
        values, slopes, curvatures = (term[..., 0] for term in self.loss.terms(scores[..., None], self.y))
        objective = float(self.shares @ values + (penalty * model**2).sum() / 2)
        return Fit(model, penalty, objective, scores, slopes, curvatures)

    def gradient(self, fit: Fit) -> Array:
        return (fit.slopes.T * self.shares) @ self.Z + fit.penalty * fit.model

    def whitener(self, curvature: Array, penalty: Array) -> Array:
        return whitener(second_moment(self.Z, self.shares * curvature) + np.diag(penalty))

    def minimum(self, start: Array, penalty: Array) -> Fit:
        """L-BFGS, preconditioned by each output's Hessian. For two classes and few columns that is Newton's method."""
        outputs, width = start.shape
        period = 1 if outputs == 1 and width <= NEWTON_WIDTH else REFRESH
        fit = self.at(start, penalty)
        gradient = self.gradient(fit)
        history: list[tuple[Array, Array]] = []
        for count in range(MAX_STEPS):
            if count % period == 0:
                curvatures = fit.curvatures.T if width <= NEWTON_WIDTH else [fit.curvatures.mean(1)]
                whiteners = np.stack([self.whitener(curvature, penalty) for curvature in curvatures])
            step = -_inverse_hessian(gradient, whiteners, history)
            promised = -float(np.vdot(step, gradient))
            if promised < 2 * TOLERANCE * fit.objective:
                break
            for _ in range(60):
                trial = self.at(fit.model + step, penalty)
                if trial.objective <= fit.objective + 1e-4 * np.vdot(step, gradient):
                    break
                step /= 3
            else:
                break
            fit, before, gradient = trial, gradient, self.gradient(trial)
            if period > 1 and np.vdot(step, gradient - before) > 0:
                history = [*history[-REFRESH:], (step, gradient - before)]
        return fit


def _inverse_hessian(gradient: Array, whiteners: Array, history: list[tuple[Array, Array]]) -> Array:
    """The two-loop recursion of L-BFGS."""
    amounts = []
    for step, change in reversed(history):
        amounts.append(np.vdot(step, gradient) / np.vdot(step, change))
        gradient = gradient - amounts[-1] * change
    stacked = gradient.reshape(len(whiteners), -1, gradient.shape[1])
    result = (stacked @ whiteners @ whiteners.transpose(0, 2, 1)).reshape(gradient.shape)
    for (step, change), amount in zip(history, reversed(amounts), strict=True):
        result += (amount - np.vdot(change, result) / np.vdot(step, change)) * step
    return result
