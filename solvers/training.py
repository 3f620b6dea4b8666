"""What a loss makes of a data set: its parameters, and its best query."""

from typing import Any

import numpy as np

from .data import checks
from .losses.base import Loss, as_loss
from .numerics.arrays import Array
from .numerics.parallel import serial_blas


def settled(loss: Loss, X: Any, sample_weight: Any = None) -> Loss:
    """The loss with any parameter that the data decides, such as a kernel's bandwidth, filled in."""
    if as_loss(loss).is_settled:
        return loss
    return loss.settled(checks.as_rows(*checks.columns_of(X, None, sample_weight, "none"), "none"))


def fit(X: Any, y: Any = None, *, loss: Loss, sample_weight: Any = None, classes: Any = None, seed: int = 0) -> Array:
    """The query that minimises the weighted sum of losses and the loss's penalty. It may be a local optimum.

    `classes` lists the labels that the model must score, if `y` may lack some.
    """
    target = as_loss(loss).target
    labels = None if classes is None else checks.classes_of(checks.labels(classes))
    rows = checks.as_rows(*checks.columns_of(X, y, sample_weight, target), target, labels)
    loss.check(rows, None)
    with serial_blas():
        return loss.optimum(rows, np.random.default_rng(checks.whole("seed", seed, 0)))
