"""Sensitivity scores: each row's importance for a unit of its weight, up to a common factor."""

from collections.abc import Callable

import numpy as np

from ..data.rows import Rows
from ..losses.kmeans import KMeans, lightweight
from ..numerics.arrays import TINY, Array
from ..numerics.linalg import second_moment, squared_distances, squared_norms, typical_row, whitener
from .pool import Instance

LEWIS_STEPS = 8  # Each step halves the logarithm of the error (Cohen and Peng, 2015).


def _leverage(instance: Instance, weights: Array) -> Array:
    """z^T (sum of w z z^T)^-1 z."""
    rows, design = instance.rows.weighted(weights), instance.loss.design
    # Moving the origin changes no leverage if there is an intercept, and saves precision.
    center = typical_row(design(rows.probes(256))) * (instance.loss.target != "none")
    center[-1] = 0
    whiten = whitener(rows.summed(lambda block: second_moment(design(block) - center, block.weights)))
    return rows.per_row(lambda block: squared_norms((design(block) - center) @ whiten))


def leverage(instance: Instance) -> Array:
    return _leverage(instance, instance.rows.weights)


def sqrt_leverage(instance: Instance) -> Array:
    """Munteanu, Schwiegelshohn, Sohler and Woodruff (2018), for logistic regression."""
    return np.sqrt(leverage(instance)) + 1 / instance.rows.weights.sum()


def lewis(instance: Instance) -> Array:
    """The l1 Lewis weights, floored at uniform: Mai, Musco and Rao (2021), for logistic and hinge losses."""
    weights, scores = instance.rows.weights, np.ones(len(instance.rows))
    for _ in range(LEWIS_STEPS):
        scores = _leverage(instance, np.divide(weights, scores, out=scores))
        np.sqrt(scores.clip(1e-24 / weights.sum() ** 2, out=scores), out=scores)
    return np.maximum(scores, 1 / weights.sum())


def squared_norm(instance: Instance) -> Array:
    """Frieze, Kannan and Vempala's length-squared sampling."""
    return instance.rows.per_row(lambda block: squared_norms(block.X))


def phi(instance: Instance) -> Array:
    """The norm of phi, which gives its total the least variance."""
    scores, instance.total = instance.embedding.survey(instance.rows, instance.effort.survey, instance.rng)
    return scores


def class_balance(instance: Instance) -> Array:
    """Class-stratified sampling: as many rows from each class."""
    rows = instance.rows
    if not rows.classes:
        raise ValueError("score 'class' needs a classification loss")
    return 1 / rows.class_totals(rows.weights)[rows.y]


def kmeans(instance: Instance) -> Array:
    """The sensitivity bound from a rough solution (Feldman and Langberg, 2011), with its three terms balanced."""
    rows, loss = instance.rows, instance.loss
    if not isinstance(loss, KMeans):
        raise ValueError("score 'kmeans' needs the KMeans loss")
    centers = loss.optimum(rows, instance.rng).reshape(loss.k, -1)

    def nearest(block: Rows) -> tuple[Array, Array]:
        distances = squared_distances(block.X, centers)
        return distances.argmin(1), distances.min(1)

    def totals(block: Rows) -> Array:
        cluster, cost = nearest(block)
        return np.stack(
            [np.bincount(cluster, amounts, len(centers)) for amounts in (block.weights, block.weights * cost)]
        )

    mass, spent = rows.summed(totals, loss.k)

    def bound(block: Rows) -> Array:
        cluster, cost = nearest(block)
        return (cost + spent[cluster] / mass[cluster]) / max(spent.sum(), TINY) + 1 / (len(centers) * mass[cluster])

    return rows.per_row(bound, loss.k)


SCORES: dict[str, Callable[[Instance], Array]] = {
    "phi": phi,
    "leverage": leverage,
    "sqrt_leverage": sqrt_leverage,
    "lewis": lewis,
    "squared_norm": squared_norm,
    "class": class_balance,
    "kmeans": kmeans,
    "lightweight": lambda instance: lightweight(instance.rows),
}
