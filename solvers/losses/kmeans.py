"""k-means clustering."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..data import checks
from ..data.rows import Rows
from ..data.sampling import subsample
from ..embeddings.base import Embedding
from ..embeddings.features import Features
from ..numerics.arrays import TINY, Array, jit
from ..numerics.linalg import distance_factors, squared_distances, squared_norms, typical_row
from ..numerics.parallel import blocks
from ..queries import Queries, Region
from .base import Loss

SOLUTIONS = 1024  # k-means++ solutions that stand in for all plausible ones.
CANDIDATES = 1536  # Rows from which their centres are drawn.
REFINED_CENTERS = 320  # Centres in all, of the solutions that Lloyd's algorithm improves, as a user would.
LLOYD_STEPS = 4
REACH = 0.25  # How far the search for a worst query may move the centres, against the root mean cost.
SLACK = 3e-5
CONTROLS = 24  # Solutions that are totalled over all rows of a large input.
BAND = 128  # Rows whose distances to every centre stay in cache.


@dataclass(frozen=True)
class KMeans(Loss):
    """The squared distance to the nearest of k centres. A query is the k x d centres, flattened."""

    k: int

    score: ClassVar[str] = "kmeans"

    def __post_init__(self) -> None:
        checks.whole("k", self.k, 1)

    def query_width(self, d: int, classes: int) -> int:
        return self.k * d

    def values(self, X: Array, y: Array, queries: Array) -> Array:
        centers = queries.reshape(-1, X.shape[1])
        return _costs(X, centers, np.arange(len(centers)).reshape(-1, self.k))

    def gradient(self, X: Array, y: Array, weights: Array, queries: Array) -> Array:
        solutions = queries.reshape(-1, self.k, X.shape[1])
        return np.stack([-2 * _pulls(X, weights, centers)[0].ravel() for centers in solutions])

    def solutions(self, rows: Rows, count: int, rng: np.random.Generator) -> tuple[Array, Array, Rows]:
        """Centres, each solution's choice of k of them, and the sample that they came from."""
        sample = subsample(rows, max(CANDIDATES, 2 * self.k), rng, lightweight(rows))
        X, weights = sample.X, sample.weights
        choices = _seedings(squared_distances(X, X), weights, rng.random((count, self.k)))
        refined = X[choices[: min(count // 8, REFINED_CENTERS // self.k)]]
        for centers in refined:
            for _ in range(LLOYD_STEPS):
                pulls, mass = _pulls(X, weights, centers)
                centers += pulls / np.maximum(mass, TINY)[:, None]
        choices[: len(refined)] = len(X) + np.arange(len(refined) * self.k).reshape(-1, self.k)
        used, choices = np.unique(choices, return_inverse=True)
        return np.concatenate([X, *refined])[used], choices.reshape(-1, self.k), sample

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        centers, choices, sample = self.solutions(rows, 64, rng)
        return centers[choices[np.argmin(sample.weights @ _costs(sample.X, centers, choices))]].ravel()

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        centers, choices, sample = self.solutions(rows, 128, rng)
        cost = np.average(_costs(sample.X, centers, choices), axis=0, weights=sample.weights).min()
        return [Region(centers[choices].reshape(len(choices), -1), REACH * np.sqrt(cost * self.k))]

    def embed(self, rows: Rows, queries: Queries, rng: np.random.Generator) -> Embedding:
        """phi is the row's share of the cost of each solution."""
        if queries is not None:
            return super().embed(rows, queries, rng)
        centers, choices, sample = self.solutions(rows, SOLUTIONS, rng)
        costs = np.average(_costs(sample.X, centers, choices), axis=0, weights=sample.weights)
        spread = np.average(squared_norms(sample.X - typical_row(sample.X)), weights=sample.weights)
        shares = 1 / (np.maximum(costs, 1e-13 * spread) if spread else np.ones(len(costs)))

        def values(block: Rows, part: slice) -> Array:
            used, own = np.unique(choices[part], return_inverse=True)
            return _costs(block.X, centers[used], own.reshape(-1, self.k)) * shares[part]

        return Features(values, sample, slack=SLACK, controls=CONTROLS)


def lightweight(rows: Rows) -> Array:
    """Bachem, Lucic and Krause (2018): half uniform, half the squared distance to the mean."""
    mean = rows.summed(lambda block: block.weights @ block.X) / rows.weights.sum()
    distances = rows.per_row(lambda block: squared_norms(block.X - mean))
    distances += rows.mean(distances) or 1.0
    return distances


def _costs(X: Array, centers: Array, choices: Array) -> Array:
    left, right = distance_factors(centers, X)
    costs = np.empty((len(X), len(choices)))
    for band in blocks(len(X), BAND):
        _nearest(left @ right[band].T, choices, costs[band])
    return costs


def _pulls(X: Array, weights: Array, centers: Array) -> tuple[Array, Array]:
    """Each centre's sum of w (x - centre) over its own rows, and their weight."""
    members = (squared_distances(X, centers).argmin(1) == np.arange(len(centers))[:, None]) * weights
    mass = members.sum(1)
    return members @ X - mass[:, None] * centers, mass


@jit
def _nearest(distances: Array, choices: Array, costs: Array) -> None:
    least = np.empty(len(costs))
    for s in range(len(choices)):
        for i in range(len(least)):
            least[i] = 1e300
        for c in range(choices.shape[1]):
            center = np.uint64(choices[s, c])
            for i in range(len(least)):
                least[i] = distances[center, i] if distances[center, i] < least[i] else least[i]
        for i in range(len(least)):
            costs[i, s] = max(least[i], 0.0)


@jit
def _seedings(distances: Array, weights: Array, coins: Array) -> Array:
    """k-means++ (Arthur and Vassilvitskii, 2007), once for each row of coins."""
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
