"""What a loss makes of a data set: its parameters, and its best query."""

from typing import Any

import numpy as np

from .data import checks
from .data.inputs import Input
from .data.rows import Rows
from .embeddings.anchors import SampleFit
from .losses.base import Loss, as_loss
from .numerics.arrays import Array
from .numerics.parallel import serial_blas


def settled(loss: Loss, X: Any, sample_weight: Any = None) -> Loss:
    """The loss with any parameter that the data decides, such as a kernel's bandwidth, filled in."""
    if as_loss(loss).is_settled:
        return loss
    return loss.settled(Input.of(X, None, sample_weight).rows())


def fit(
    X: Any, y: Any = None, *, loss: Loss, sample_weight: Any = None, l2: Any = None, classes: Any = None, seed: int = 0
) -> Array:
    """The query that minimises the weighted sum of losses and the loss's penalty. It may be a local optimum.

    For a frame, the query is in the columns of `Encoding.of(X)`.

    l2: for a linear model, a penalty in place of the loss's own: one number, or one for each column.
    classes: the labels that the model must score, if `y` may lack some.
    """
    loss, rng = as_loss(loss), np.random.default_rng(checks.whole("seed", seed, 0))
    labels = None if classes is None else checks.classes_of(checks.labels(classes))
    given = Input.of(X, y, sample_weight, loss)
    if labels is not None and loss.target == "class" and not (listed := np.isin(np.asarray(given.y), labels)).all():
        raise ValueError(f"y has a label that is not among classes, at row {listed.argmin()}")
    rows = given.rows(labels)
    loss.check(rows, None)
    penalties = None if l2 is None else _penalties(l2, loss, rows)
    with serial_blas():
        if not rows.is_sparse:
            return _optimum(loss, rows, rng, penalties)
        # An empty column's coefficient is 0, and a few rows may leave nearly all of a million empty.
        used = np.union1d(rows.X.nonzero()[1], [0])
        found = _optimum(loss, rows.with_columns(used), rng, None if penalties is None else penalties[used])
    models = np.zeros((len(found) // (len(used) + 1), rows.width + 1))
    models[:, np.append(used, rows.width)] = found.reshape(len(models), -1)
    return models.ravel()


def _penalties(l2: Any, loss: Loss, rows: Rows) -> Array:
    """One for each column."""
    penalties = checks.as_numbers("l2", np.ravel(l2), 1)
    if loss.linear_form(rows) is None or len(penalties) not in (1, rows.width) or penalties.min() < 0:
        raise ValueError(f"l2 needs a linear model, and 1 or {rows.width} numbers of at least 0")
    return np.broadcast_to(penalties, rows.width)


def _optimum(loss: Loss, rows: Rows, rng: np.random.Generator, penalties: Array | None) -> Array:
    if penalties is None or (form := loss.linear_form(rows)) is None:
        return loss.optimum(rows, rng)
    return SampleFit(form, rows, rng, penalties).optimum()
