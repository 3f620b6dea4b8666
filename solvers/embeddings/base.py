"""What a solver may ask of phi."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..data.rows import Rows
from ..numerics.arrays import Array
from ..numerics.linalg import usual_mean
from .judge import Judge

MASS = 0.3  # A constant coordinate, against a typical norm of 1. It makes a solver keep the total weight.
IMPORTANCE_FLOOR = 0.3  # Of the mean norm, added to every row's: it bounds the weights, and guards what phi misses.


class Embedding(ABC):
    """Inner products, norms and weighted totals of phi, which itself need never be formed.

    `lift` turns rows into *points*, one array row each, in whatever form suits the other methods.
    A *total* is an array that stands for a weighted sum of phi.
    """

    width: int  # Numbers in a point.
    slack: float  # Ridge of the reweighting: about the share of the loss's variation that phi does not see.
    finite: bool = True  # Whether a total has a fixed length, however many rows it sums.
    breadth: float = 1  # Scales the search for rows, which pays more where phi has far more directions than rows.
    judge: Judge | None = None  # There is one if phi is meant for training a model.

    @abstractmethod
    def lift(self, rows: Rows) -> Array:
        """The rows' points."""

    @abstractmethod
    def gram(self, a: Array, b: Array) -> Array:
        """<phi(a_i), phi(b_j)>, in the points' precision."""

    @abstractmethod
    def squared_norms(self, points: Array) -> Array:
        """<phi_i, phi_i>."""

    @abstractmethod
    def total(self, points: Array, weights: Array) -> Array:
        """sum of w_i phi_i. Weights may be negative."""

    @abstractmethod
    def project(self, total: Array, points: Array) -> Array:
        """<total, phi_i>, in float64."""

    def add(self, first: Array, second: Array) -> Array:
        """The sum of two totals."""
        return first + second

    def precise(self, points: Array) -> Array:
        """The points in a form whose Gram matrix is definite to float64's precision."""
        return points.astype(np.float64, copy=False)

    def feedback(self, rows: Rows, core: Rows, rng: np.random.Generator) -> Callable[[Rows], Array] | None:
        """Further coordinates of phi, from the queries on which this coreset of the rows is worst.

        There are none if phi sees every query already.
        """
        return None

    def cell(self, usual: int) -> int:
        """The most rows to choose at once."""
        return usual

    def coordinates(self, points: Array) -> Array:
        """Vectors that lie close where phi does."""
        return points

    def total_of(self, rows: Rows) -> Array:
        return rows.summed(lambda block: self.total(self.lift(block), block.weights), self.width)

    def survey(self, rows: Rows, most: int, rng: np.random.Generator) -> tuple[Array, Array | None]:
        """Each row's importance, from its norm, and the rows' total if the same pass can give it.

        A subclass may lift only a sample of `most` rows, and correct its total by a cheaper pass over all.
        """

        def measure(block: Rows) -> tuple[Array, Array | None]:
            points = self.lift(block)
            norms = np.sqrt(np.maximum(self.squared_norms(points), 0), dtype=np.float64)
            return norms, self.total(points, block.weights) if self.finite else None

        return surveyed(rows, measure, self.width)

    def squared_length(self, total: Array) -> float:
        """<total, total>."""
        return float(total @ total)


def surveyed(rows: Rows, measure: Callable[[Rows], tuple[Array, Any]], width: int) -> tuple[Array, Any]:
    """Importance and a total, from each block's norms and subtotal."""
    parts, total = [], None
    for part, subtotal in rows.scan(measure, width):
        parts.append(part)
        total = subtotal if total is None else total + subtotal
    norms = np.concatenate(parts)
    norms += IMPORTANCE_FLOOR * abs(usual_mean(norms, rows.weights))
    return norms, total
