"""Sensitivity scores: each row's importance for a unit of its weight, up to a common factor."""

from collections.abc import Callable

import numpy as np

from ..arrays import TINY, Array
from ..linalg import second_moment, squared_distances, squared_norms, typical_row, whitener
from ..losses.kmeans import KMeans, lightweight
from ..problem import Problem
from ..rows import Rows

LEWIS_STEPS = 8  # Each step halves the logarithm of the error (Cohen and Peng, 2015).


def _leverage(problem: Problem, weights: Array) -> Array:
    """z^T (sum of w z z^T)^-1 z."""
    rows, design = problem.rows.weighted(weights), problem.loss.design
    # Moving the origin changes no leverage if there is an intercept, and saves precision.
    center = typical_row(design(rows.probes(256))) * (problem.loss.target != "none")
    center[-1] = 0
    whiten = whitener(rows.summed(lambda block: second_moment(design(block) - center, block.weights)))
    return rows.per_row(lambda block: squared_norms((design(block) - center) @ whiten))


def leverage(problem: Problem) -> Array:
    return _leverage(problem, problem.rows.weights)


def sqrt_leverage(problem: Problem) -> Array:
    """Munteanu, Schwiegelshohn, Sohler and Woodruff (2018), for logistic regression."""
    return np.sqrt(leverage(problem)) + 1 / problem.rows.weights.sum()


def lewis(problem: Problem) -> Array:
    """The l1 Lewis weights, floored at uniform: Mai, Musco and Rao (2021), for logistic and hinge losses."""
    weights, scores = problem.rows.weights, np.ones(len(problem.rows))
    for _ in range(LEWIS_STEPS):
        scores = _leverage(problem, np.divide(weights, scores, out=scores))
        np.sqrt(scores.clip(1e-24 / weights.sum() ** 2, out=scores), out=scores)
    return np.maximum(scores, 1 / weights.sum())


def squared_norm(problem: Problem) -> Array:
    """Frieze, Kannan and Vempala's length-squared sampling."""
    return problem.rows.per_row(lambda block: squared_norms(block.X))


def phi(problem: Problem) -> Array:
    """The norm of phi, which gives its total the least variance."""
    scores, problem.total = problem.embedding.survey(problem.rows, problem.effort.survey, problem.rng)
    return scores


def class_balance(problem: Problem) -> Array:
    """Class-stratified sampling: as many rows from each class."""
    rows = problem.rows
    if not rows.classes:
        raise ValueError("score 'class' needs a classification loss")
    return 1 / rows.class_totals(rows.weights)[rows.y]


def kmeans(problem: Problem) -> Array:
    """The sensitivity bound from a rough solution (Feldman and Langberg, 2011), with its three terms balanced."""
    rows, loss = problem.rows, problem.loss
    if not isinstance(loss, KMeans):
        raise ValueError("score 'kmeans' needs the KMeans loss")
    centers = loss.optimum(rows, problem.rng).reshape(loss.k, -1)

    def nearest(block: Rows) -> tuple[Array, Array]:
        distances = squared_distances(block.X, centers)
        return distances.argmin(1), distances.min(1)

    def totals(block: Rows) -> Array:
        cell, cost = nearest(block)
        return np.stack([np.bincount(cell, amounts, len(centers)) for amounts in (block.weights, block.weights * cost)])

    mass, spent = rows.summed(totals, loss.k)

    def bound(block: Rows) -> Array:
        cell, cost = nearest(block)
        return (cost + spent[cell] / mass[cell]) / max(spent.sum(), TINY) + 1 / (len(centers) * mass[cell])

    return rows.per_row(bound, loss.k)


SCORES: dict[str, Callable[[Problem], Array]] = {
    "phi": phi,
    "leverage": leverage,
    "sqrt_leverage": sqrt_leverage,
    "lewis": lewis,
    "squared_norm": squared_norm,
    "class": class_balance,
    "kmeans": kmeans,
    "lightweight": lambda problem: lightweight(problem.rows),
}
