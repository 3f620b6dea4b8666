"""Small operations on rows. Those that linear models need take dense or sparse ones alike."""

from functools import cache

import numpy as np
from scipy import sparse

from .arrays import Array, jit


def second_moment(Z: Array, weights: Array) -> Array:
    """sum of w z z^T, for non-negative weights."""
    if sparse.issparse(Z):
        return np.asarray((Z.T @ (sparse.diags_array(weights) @ Z)).toarray())
    scaled = Z * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def squared_norms(Z: Array) -> Array:
    return (Z * Z).sum(1) if sparse.issparse(Z) else np.einsum("ij,ij->i", Z, Z)


def squared_lengths(Z: Array, whiten: Array) -> Array:
    """The squared norms of Z @ whiten."""
    return squared_norms(Z @ whiten if sparse.issparse(Z) else (whiten.T @ Z.T).T)  # Long columns are quicker.


def with_intercept(X: Array, center: Array | float = 0.0) -> Array:
    """The rows (x - center, 1). The centre of sparse rows is always 0."""
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(np.ones((X.shape[0], 1)))], "csr")
    return _with_intercept(np.require(X, np.float64, ["C", "W"]), center + np.zeros(X.shape[1]))


@jit
def _with_intercept(X: Array, center: Array) -> Array:
    Z = np.empty((len(X), len(center) + 1))
    for i in range(len(X)):
        for j in range(len(center)):
            Z[i, j] = X[i, j] - center[j]
        Z[i, len(center)] = 1
    return Z


def scattered(length: int, most: int) -> Array:
    """At most `most` rising positions, one from each of as many equal stretches. They are always the same ones.

    Their places within the stretches are random, since a fixed stride would see one phase of periodic rows.
    """
    if length <= most:
        return np.arange(length)
    edges = np.arange(most + 1) * length // most
    return edges[:-1] + (_places(most) * np.diff(edges)).astype(np.intp)


@cache
def _places(count: int) -> Array:
    return np.random.default_rng(0).random(count)


def usual_mean(values: Array, weights: Array) -> float:
    """The weighted mean of values that are not negative, but that a few huge ones cannot run away with."""
    probes = np.sort(values[scattered(len(values), 2048)])
    cap = 30 * probes[len(probes) * 99 // 100] or np.inf
    return float(np.einsum("i,i", weights, np.minimum(values, cap)) / weights.sum())


def typical_row(X: Array) -> Array:
    """A centre that outliers do not move: the median of a few hundred rows, or 0 if they must stay sparse."""
    if sparse.issparse(X):
        return np.zeros(X.shape[1])
    probes = np.sort(X[scattered(len(X), 256)], axis=0)
    return probes[len(probes) // 2]


def distance_factors(A: Array, B: Array) -> tuple[Array, Array]:
    """L and R for which L @ R.T holds |a - b|^2 for all pairs. The rows are centred first, for precision."""
    center = typical_row(A if len(A) < len(B) else B)
    A, B = A - center, B - center
    left = np.column_stack([-2 * A, squared_norms(A), np.ones(len(A))])
    return left, np.column_stack([B, np.ones(len(B)), squared_norms(B)])


def squared_distances(A: Array, B: Array) -> Array:
    left, right = distance_factors(A, B)
    return np.maximum(left @ right.T, 0)


@jit
def farthest_from(X: Array, center: Array) -> float:
    """The greatest squared distance of a row from the centre."""
    farthest = 0.0
    for i in range(len(X)):
        squared = 0.0
        for j in range(len(center)):
            squared += (X[i, j] - center[j]) ** 2
        farthest = max(farthest, squared)
    return farthest
