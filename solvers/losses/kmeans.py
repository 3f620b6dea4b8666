"""k-means clustering."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from ..data import checks
from ..data.rows import Rows
from ..data.sampling import subsample
from ..embeddings.base import Embedding
from ..embeddings.features import Features
from ..numerics.arrays import TINY, Array
from ..numerics.clusters import cluster_sums, costs, moved, nearest, seedings
from ..numerics.linalg import squared_norms, typical_row
from ..queries import Queries, Region
from .base import Loss

SOLUTIONS = (512, 1536)  # The fewest and the most k-means++ solutions that stand in for all plausible ones.
CENTERS = 20_000  # Within those bounds, they have so many centres in all.
CANDIDATES = 1536  # Rows from which their centres are drawn.
REFINED_CENTERS = 320  # Centres in all, of the solutions that Lloyd's algorithm improves, as a user would.
LLOYD_STEPS = 4
SAMPLE_ROUNDS = 8
TRUSTED = 1.5  # A rough solution holds if it costs at most this many times as much on all rows as its seeding did.
SEEDINGS = 16  # Tried for one solution.
MAX_LLOYD_STEPS = 100
SETTLED = 1e-5  # The relative gain at which Lloyd's algorithm stops.
REACH = 0.25  # How far the search for a worst query may move the centres, against the root mean cost.
SLACK = 1e-5
CONTROLS = 24  # Solutions that are totalled over all rows of a large input.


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
        return costs(X, centers, np.arange(len(centers)).reshape(-1, self.k))

    def gradient(self, X: Array, y: Array, weights: Array, queries: Array) -> Array:
        solutions = queries.reshape(-1, self.k, X.shape[1])
        return -2 * cluster_sums(X, weights, solutions)[..., :-2].reshape(queries.shape)

    def rough_solution(self, rows: Rows, rng: np.random.Generator) -> tuple[Array, Array]:
        """Centres that were fitted to a sample and hold on all rows, and each row's sensitivity under them.

        One very far row hides the less far ones from the first sample. Each further sample finds some more.
        """
        importance = lightweight(rows)
        for _ in range(SAMPLE_ROUNDS):
            sample = subsample(rows, max(CANDIDATES, 2 * self.k), rng, importance)
            choices = seedings(sample.X, sample.weights, SEEDINGS, self.k, rng)
            found = sample.weights @ costs(sample.X, sample.X, choices)
            centers = _lloyd(sample, sample.X[choices[found.argmin()]], LLOYD_STEPS)
            scores, cost = sensitivity(rows, centers)
            if cost <= TRUSTED * found.min():
                break
            importance = importance / rows.mean(importance) + scores / rows.mean(scores)
        return centers, scores

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        return _lloyd(rows, self.rough_solution(rows, rng)[0], MAX_LLOYD_STEPS).ravel()

    def solutions(self, rows: Rows, count: int, rng: np.random.Generator) -> tuple[Array, Array, Rows]:
        """Centres, each solution's choice of k of them, and the sample that they came from.

        Nearly every seeding puts a centre on a far row, where the row costs nothing, and so seems not to matter.
        So some solutions lack one of their centres, which shows what is lost with its rows.
        """
        sample = subsample(rows, max(CANDIDATES, 2 * self.k), rng, self.rough_solution(rows, rng)[1])
        X = sample.X
        seeded = seedings(X, sample.weights, count, self.k + 1, rng)
        choices, lacking = seeded[:, :-1], np.arange(count - min(max(count // 8, self.k), count // 2), count)
        choices[lacking, lacking % self.k] = seeded[lacking, -1]
        refined = [_lloyd(sample, X[own], LLOYD_STEPS) for own in choices[: min(count // 8, REFINED_CENTERS // self.k)]]
        choices[: len(refined)] = len(X) + np.arange(len(refined) * self.k).reshape(-1, self.k)
        used, choices = np.unique(choices, return_inverse=True)
        return np.concatenate([X, *refined])[used], choices.reshape(-1, self.k), sample

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        centers, choices, sample = self.solutions(rows, 128, rng)
        cost = np.average(costs(sample.X, centers, choices), axis=0, weights=sample.weights).min()
        return [Region(centers[choices].reshape(len(choices), -1), REACH * np.sqrt(cost * self.k))]

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Embedding:
        """phi is the row's share of the cost of each solution."""
        if queries is not None:
            return super().embed(rows, queries, size, rng)
        centers, choices, sample = self.solutions(rows, int(np.clip(CENTERS // self.k, *SOLUTIONS)), rng)
        means = np.average(costs(sample.X, centers, choices), axis=0, weights=sample.weights)
        spread = np.average(squared_norms(sample.X - typical_row(sample.X)), weights=sample.weights)
        shares = 1 / (np.maximum(means, 1e-13 * spread) if spread else np.ones(len(means)))

        @cache
        def needed(step: int | None) -> tuple[Array, Array]:
            used, own = np.unique(choices[::step], return_inverse=True)
            return centers[used], own.reshape(-1, self.k)

        def values(block: Rows, part: slice) -> Array:
            found = costs(block.X, *needed(part.step))
            found *= shares[part]
            return found

        return Features(values, sample, slack=SLACK, controls=CONTROLS)


def lightweight(rows: Rows) -> Array:
    """Bachem, Lucic and Krause (2018): half uniform, half the squared distance to the mean."""
    mean = rows.summed(lambda block: block.weights @ block.X) / rows.weights.sum()
    distances = rows.per_row(lambda block: squared_norms(block.X - mean))
    distances += rows.mean(distances) or 1.0
    return distances


def sensitivity(rows: Rows, centers: Array) -> tuple[Array, float]:
    """The bound of Feldman and Langberg (2011) with its three terms balanced, and the centres' total cost."""
    spent, mass = _cluster_sums(rows, centers)[:, -2:].T

    def bound(block: Rows) -> Array:
        cluster, cost = nearest(block.X, centers)
        return (cost + spent[cluster] / mass[cluster]) / max(spent.sum(), TINY) + 1 / (len(centers) * mass[cluster])

    return rows.per_row(bound, len(centers)), float(spent.sum())


def _cluster_sums(rows: Rows, centers: Array) -> Array:
    return rows.summed(lambda block: cluster_sums(block.X, block.weights, centers[None])[0])


def _lloyd(rows: Rows, centers: Array, steps: int) -> Array:
    cost = np.inf
    for _ in range(steps):
        sums = _cluster_sums(rows, centers)
        centers, before, cost = moved(centers, sums), cost, sums[:, -2].sum()
        if cost >= (1 - SETTLED) * before:
            break
    return centers
