"""Preconditioned L-BFGS, a step at a time, so that one pass over the data can serve several descents."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array

SUFFICIENT = 1e-4  # Armijo's share of the promised gain that a step must deliver.
MAX_RETREATS = 60  # Each shortens the step three times.


class Descent:
    """Evaluate `trial`. If the descent `accepts` its objective, `advance`; if not, `retreat`.

    `model` is the best point so far, with one row for each output. A `memory` of 0 gives Newton's method.
    """

    def __init__(self, start: Array, memory: int) -> None:
        self.model = self.trial = start
        self.steps = 0
        self._memory, self._retreats, self._length = memory, 0, 1.0
        self._objective, self._gradient = np.inf, np.zeros_like(start)
        self._history: list[tuple[Array, Array]] = []

    @property
    def stuck(self) -> bool:
        return self._retreats > MAX_RETREATS or (np.array_equal(self.trial, self.model) and self._retreats > 0)

    def accepts(self, objective: float) -> bool:
        return bool(objective < self._objective + SUFFICIENT * np.vdot(self.trial - self.model, self._gradient))

    def retreat(self) -> None:
        self.trial, self._retreats = self.model + (self.trial - self.model) / 3, self._retreats + 1

    def advance(self, objective: float, gradient: Array, whiteners: Sequence[Array]) -> float:
        """Move to the trial, and return the gain that the next step promises.

        M M^T stands in for the inverse Hessian, with one whitener M for each output, or one for all.
        """
        step, change = self.trial - self.model, gradient - self._gradient
        if self._memory and np.vdot(step, change) > 0:
            self._history = [*self._history, (step, change)][-self._memory :]
        self.model, self._objective, self._gradient = self.trial, objective, gradient
        # A step that had to be cut many times is likely to be followed by another.
        self._length = min(max(self._length * 3.0 ** (2 - self._retreats), 1e-3), 1.0)
        self.steps, self._retreats = self.steps + 1, 0
        direction = self._inverse_hessian(gradient, whiteners)
        self.trial = self.model - self._length * direction
        return float(np.vdot(direction, gradient)) / 2

    def _inverse_hessian(self, gradient: Array, whiteners: Sequence[Array]) -> Array:
        """The two-loop recursion (Nocedal, 1980)."""
        amounts = []
        for step, change in reversed(self._history):
            amounts.append(np.vdot(step, gradient) / np.vdot(step, change))
            gradient = gradient - amounts[-1] * change
        parts = gradient.reshape(len(whiteners), -1, gradient.shape[1])
        result = np.concatenate([part @ whiten @ whiten.T for part, whiten in zip(parts, whiteners, strict=True)])
        for (step, change), amount in zip(self._history, reversed(amounts), strict=True):
            result += (amount - np.vdot(change, result) / np.vdot(step, change)) * step
        return result
