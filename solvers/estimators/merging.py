"""Coresets of all k training folds, for the cost of compressing each row once and not k - 1 times.

A training fold is the union of the other held-out folds, so the union of their coresets is a coreset of it. But each
of those suits its own rows' optimum. One pass over the training fold therefore corrects the union's weights, so that
its gradient is the fold's at the models to be fitted. No step reads the fold that is held out.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from ..data import checks
from ..data.rows import Rows
from ..embeddings.fitting import column, scores_of
from ..losses.linear.base import LinearModel
from ..losses.linear.deviance import Deviance
from ..losses.linear.logistic import Logistic
from ..numerics.arrays import Array
from ..numerics.linalg import second_moment, with_intercept
from ..numerics.parallel import each, serial_blas
from ..offline import compress
from .objectives import loss_of
from .training import Chooser, Chosen, for_all, matrix_for, with_class_weights

LEAST_ROWS = 4  # In a held-out fold's coreset, for each parameter. With fewer, whole folds are compressed.
MATCHED = 5  # Candidates, evenly spread along the penalties, at which the gradient is corrected.
RIDGE = 1e-4  # On a unit diagonal. The gradients of nearby models are nearly the same constraints.
MOST_CUT = 0.8  # Of a weight, in one step of the correction.
STEPS = 3
MOST_CHANGE = 0.05  # The weights' mean squared relative change. Folds that need more are too unlike each other.

Fold = tuple[Array, Array]


def merged_coresets(
    chooser: Chooser, models: Sequence[Any], X: Any, y: Array, weights: Array, folds: Sequence[Fold]
) -> Sequence[Chosen | None]:
    """A coreset of each training fold, or None where the fold must be compressed by itself."""
    model, others, nothing = models[0], len(folds) - 1, [None] * len(folds)
    loss, balanced = chooser.loss_for(model), isinstance(getattr(model, "class_weight", None), str)
    if chooser.loss is not None or not isinstance(loss, Logistic | Deviance) or chooser.method != "hybrid":
        return nothing
    if balanced or others < 2 or len(y) <= 2 * chooser.size or not _are_complements(folds, len(y)):
        return nothing
    matrix, weights = matrix_for(model, X), with_class_weights(model, y, weights)
    classes = checks.classes_of(checks.labels(y)) if loss.target == "class" else None
    parameters = loss.query_width(matrix.shape[1], 0 if classes is None else len(classes))
    if chooser.size < LEAST_ROWS * parameters * others or not all(weights[test].any() for _, test in folds):
        return nothing
    matrix = matrix.toarray() if hasattr(matrix, "toarray") else matrix  # It is narrow.
    rows = checks.as_rows(matrix, y, np.ones(len(y)), loss.target, classes).weighted(weights)
    loss.check(rows.take(np.flatnonzero(weights)), None)
    places = np.linspace(0, len(models) - 1, MATCHED).round().astype(int)

    def losses_on(total_weight: float) -> list[Any]:
        losses: list[Any] = [loss_of(model, total_weight) for model in models]
        return sorted(losses, key=lambda loss: loss.l2)

    def compressed(test: Array) -> tuple[Array, Array]:
        own: Any = for_all(losses_on(weights[test].sum() * others))
        options: Any = chooser.options | {"size": chooser.size // others, "loss": replace(own, l2=own.l2 / others)}
        core = compress(matrix[test], y[test], sample_weight=weights[test], **options)
        return test[core.indices], core.weights

    def merged(number: int) -> Chosen | None:
        train, (indices, shares) = folds[number][0], np.hstack(parts[:number] + parts[number + 1 :])
        order = np.argsort(indices)
        core, losses = rows.take(indices[order].astype(np.intp), shares[order]), losses_on(weights[train].sum())
        corrected = _corrected(core, rows.take(train), [losses[place] for place in places])
        if corrected is None:
            return None
        at = core.positions
        return Chosen(_safe_indexing(X, at), y[at], at, corrected, len(train), for_all(losses))

    with serial_blas():
        parts = list(each(compressed, [test for _, test in folds]))
        return list(each(merged, range(len(folds))))


def _are_complements(folds: Sequence[Fold], rows: int) -> bool:
    """Whether each row is held out once, and trains in every other fold."""
    covers = [np.concatenate([test for _, test in folds]), *map(np.concatenate, folds)]
    return all(len(cover) == rows and np.bincount(cover, minlength=rows).all() for cover in covers)


def _corrected(core: Rows, fold: Rows, losses: Sequence[LinearModel]) -> Array | None:
    """The weights nearest the core's, in chi-squared distance, that give the fold's gradient at each loss's optimum.

    This is the calibration of Deville and Sarndal (1992), in steps that keep the weights positive.
    """
    loss, center = losses[0], np.average(core.X, axis=0, weights=core.weights)
    queries = np.stack([each_loss.optimum(core, np.random.default_rng(0)) for each_loss in dict.fromkeys(losses)])

    def slopes(rows: Rows) -> Array:
        return loss.slope(scores_of(with_intercept(rows.X), queries), column(rows.y)).reshape(len(rows), -1)

    with np.errstate(all="ignore"):
        gradients = fold.summed(lambda block: (slopes(block).T * block.weights) @ with_intercept(block.X, center))
    varies = np.append(np.ptp(core.X, axis=0) > 0, True)
    if not np.isfinite(gradients).all():
        return None
    terms = slopes(core)[:, :, None] * with_intercept(core.X, center)[:, None, varies]
    terms = np.column_stack([terms.reshape(len(core), -1), np.ones(len(core))])
    wanted, weights = np.append(gradients[:, varies], fold.weights.sum()), core.weights
    for _ in range(STEPS):
        moments = second_moment(terms, weights)
        sizes = np.sqrt(np.where(moments.diagonal() > 0, moments.diagonal(), 1))
        ridged = moments / sizes / sizes[:, None] + RIDGE * np.eye(len(sizes))
        changes = terms @ (np.linalg.solve(ridged, (wanted - weights @ terms) / sizes) / sizes)
        if np.average(changes**2, weights=weights) > MOST_CHANGE:
            return None
        weights = weights * (1 + changes * MOST_CUT / max(-changes.min(), MOST_CUT))
        if changes.min() >= -MOST_CUT:
            break
    return np.asarray(weights * (wanted[-1] / weights.sum()))
