"""The inner loops of k-means: seeding, Lloyd's steps, and the costs of many solutions at once."""

import numpy as np

from .arrays import TINY, Array, jit
from .linalg import distance_factors, squared_distances
from .parallel import blocks

BAND = 64  # Rows whose distances to every centre stay in cache.
GROUP = 16  # Solutions whose costs are written together, so that each cache line is filled at once.


def seedings(X: Array, weights: Array, count: int, k: int, rng: np.random.Generator) -> Array:
    """`count` runs of k-means++ (Arthur and Vassilvitskii, 2007), each as the positions of k rows."""
    return _seedings(squared_distances(X, X), weights, rng.random((count, k)))


def costs(X: Array, centers: Array, choices: Array) -> Array:
    """Each row's squared distance to the nearest centre of each solution, which is a row of `choices` of `centers`."""
    left, right = distance_factors(centers, X)
    found = np.empty((len(X), len(choices)))
    for band in blocks(len(X), BAND):
        _least(left @ right[band].T, choices, found[band])
    return found


def nearest(X: Array, centers: Array) -> tuple[Array, Array]:
    """Each row's nearest centre, and its squared distance from it."""
    left, right = distance_factors(X, centers)
    cluster = (left @ right.T).argmin(1)
    offsets = X - centers[cluster]
    return cluster, np.einsum("ij,ij->i", offsets, offsets)


def cluster_sums(X: Array, weights: Array, solutions: Array) -> Array:
    """For each centre of each solution, the sums over its own rows of w (x - centre), w |x - centre|^2 and w."""
    count, k, d = solutions.shape
    left, right = distance_factors(X, solutions.reshape(-1, d))
    sums = np.zeros((count, k, d + 2))
    X, weights, solutions = (np.require(array, np.float64, ["C", "W"]) for array in (X, weights, solutions))
    for band in blocks(len(X), max(BAND, 2**16 // (count * k))):
        _add_to_clusters(left[band] @ right.T, X[band], weights[band], solutions, sums)
    return sums


def moved(centers: Array, sums: Array) -> Array:
    """Lloyd's step, from the `cluster_sums`."""
    return centers + sums[:, :-2] / np.maximum(sums[:, -1:], TINY)


@jit
def _add_to_clusters(distances: Array, X: Array, weights: Array, solutions: Array, sums: Array) -> None:
    count, k, d = solutions.shape
    for i in range(len(X)):
        for s in range(count):
            cluster, least = 0, distances[i, s * k]
            for c in range(1, k):
                distance = distances[i, s * k + c]
                cluster, least = c if distance < least else cluster, min(distance, least)
            cost = 0.0
            for j in range(d):
                offset = X[i, j] - solutions[s, cluster, j]
                sums[s, cluster, j] += weights[i] * offset
                cost += offset * offset
            sums[s, cluster, d] += weights[i] * cost
            sums[s, cluster, d + 1] += weights[i]


@jit
def _least(distances: Array, choices: Array, found: Array) -> None:
    least = np.empty((GROUP, len(found)))
    for first in range(0, len(choices), GROUP):
        count = min(GROUP, len(choices) - first)
        for s in range(count):
            own, centers = least[s], choices[first + s]
            own[:] = 1e300
            for c in range(0, len(centers), 2):  # Two at a time, which halves the stores.
                one, other = distances[centers[c]], distances[centers[min(c + 1, len(centers) - 1)]]
                for i in range(len(own)):
                    pair = one[i] if one[i] < other[i] else other[i]
                    own[i] = pair if pair < own[i] else own[i]
        for i in range(len(found)):
            row = found[i, first : first + count]
            for s in range(count):
                row[s] = least[s, i] if least[s, i] > 0 else 0.0


@jit
def _seedings(distances: Array, weights: Array, coins: Array) -> Array:
    choices = np.empty(coins.shape, np.int64)
    cost = np.empty(len(weights))
    for s in range(len(coins)):
        for i in range(len(cost)):
            cost[i] = weights[i]
        for c in range(coins.shape[1]):
            left, pick = 0.0, 0
            for i in range(len(cost)):
                left += cost[i]
            left *= coins[s, c]
            while pick < len(cost) - 1 and left >= cost[pick]:
                left -= cost[pick]
                pick += 1
            choices[s, c] = pick
            for i in range(len(cost)):
                new = weights[i] * distances[pick, i]
                cost[i] = new if c == 0 or new < cost[i] else cost[i]
    return choices
