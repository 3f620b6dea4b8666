"""Logistic regression, for two classes or more."""

from dataclasses import dataclass

import numpy as np

from ...data.rows import Rows
from ...numerics.arrays import Array
from ...numerics.elementary import LOG2_E, decay, sigmoid, softplus
from .classifier import LinearClassifier


@dataclass(frozen=True)
class Logistic(LinearClassifier):
    """log(1 + exp(-y (w.x + b))), where the greater label is y = +1. scikit-learn's C is 1 / l2.

    With K > 2 classes it is the softmax loss, and a query is K rows (w, b), flattened.
    """

    def margin_loss(self, t: Array) -> Array:
        return softplus(-t)

    def margin_slope(self, t: Array) -> Array:
        return -sigmoid(-t)

    def margin_terms(self, t: Array) -> tuple[Array, Array, Array]:
        wrong = sigmoid(-t)
        return softplus(-t), -wrong, wrong * (1 - wrong)

    def outputs(self, classes: int) -> int:
        return classes if classes > 2 else 1

    def intercept(self, rows: Rows) -> Array | float:
        totals = rows.class_totals(rows.weights)
        logs = np.log(np.maximum(totals, 1e-12 * totals.sum()))
        return logs - logs.mean() if rows.classes > 2 else logs[1] - logs[0]

    def value(self, scores: Array, y: Array) -> Array:
        return super().value(scores, y) if scores.shape[1] == 1 else _softmax(scores, y)[0]

    def slope(self, scores: Array, y: Array) -> Array:
        return super().slope(scores, y) if scores.shape[1] == 1 else self.terms(scores, y)[1]

    def terms(self, scores: Array, y: Array) -> tuple[Array, Array, Array]:
        if scores.shape[1] == 1:
            return super().terms(scores, y)
        value, odds, total = _softmax(scores, y)
        odds /= total
        curvature = odds * (1 - odds)
        odds[np.arange(len(y)), y.ravel()] -= 1
        return value, odds, curvature


def _softmax(scores: Array, y: Array) -> tuple[Array, Array, Array]:
    """The loss, each class's odds against the likeliest, and their sum."""
    shifted = scores - scores.max(1, keepdims=True)
    own = shifted[np.arange(len(y)), y.ravel(), None]
    shifted *= LOG2_E
    total = decay(shifted).sum(1, keepdims=True)
    return np.log(total) - own, shifted, total
