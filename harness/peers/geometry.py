"""Rows as vectors whose total a rival tries to match. Rivals see only their inner products."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields

import numpy as np
from scipy.spatial.distance import cdist

from halver.harness.protocols import Skip, Task
from halver.solvers import Covariance, Kernel, KMeans, LinearModel, fit

BLOCK_VALUES = 2**20  # Of a matrix that is computed at once.
TILE_ROWS = 64  # Norms are read off the diagonals of Gram matrices this large.
FLAT = 1e-10  # A direction with less than this share of the greatest curvature has none.


def blocks(count: int, width: int) -> list[slice]:
    step = max(1, BLOCK_VALUES // width)
    return [slice(start, start + step) for start in range(0, count, step)]


class Geometry(ABC):
    """The vectors of some rows."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: np.ndarray | slice) -> "Geometry":
        """The vectors of these rows."""

    @abstractmethod
    def gram(self, other: "Geometry") -> np.ndarray:
        """The inner products of these vectors with the other's."""

    def squared_norms(self) -> np.ndarray:
        parts = (self.take(slice(start, start + TILE_ROWS)) for start in range(0, len(self), TILE_ROWS))
        return np.concatenate([part.gram(part).diagonal().copy() for part in parts])

    def lengths(self) -> np.ndarray:
        """The norms, with 1 for a zero vector so that they can divide."""
        squared = self.squared_norms()
        return np.sqrt(np.where(squared > 0, squared, 1.0))

    def with_member(self, row: int) -> np.ndarray:
        """The inner product of each of these vectors with one of them."""
        return self.gram(self.take(slice(row, row + 1)))[:, 0]

    def with_total(self, other: "Geometry") -> np.ndarray:
        """The inner product of each of these vectors with the sum of the other's."""
        products = np.zeros(len(self))
        for part in blocks(len(other), len(self)):
            products += self.gram(other.take(part)).sum(axis=1)
        return products

    def pool(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """At most `count` distinct rows, drawn half by squared length and half evenly, so that far rows are in it."""
        if count >= len(self):
            return np.arange(len(self))
        squared = self.squared_norms()
        return np.argsort(rng.exponential(size=len(self)) / (squared + (squared.mean() or 1.0)))[:count]


@dataclass(frozen=True)
class KernelGeometry(Geometry):
    """A kernel's own feature space."""

    kernel: Kernel
    X: np.ndarray

    def __len__(self) -> int:
        return len(self.X)

    def take(self, rows: np.ndarray | slice) -> "KernelGeometry":
        return KernelGeometry(self.kernel, self.X[rows])

    def gram(self, other: Geometry) -> np.ndarray:
        assert isinstance(other, KernelGeometry)
        return np.asarray(self.kernel.gram(self.X, other.X), float)


@dataclass(frozen=True)
class Expansion(Geometry):
    """A row's loss to second order at one model: its plain values, its gradients s_k u and its Hessians h_k u u'.

    k counts the model's outputs. The inner product is v.v' + (s.s')(u.u') + (h.h')(u.u')^2, which costs O(d) a pair.
    """

    values: np.ndarray
    slopes: np.ndarray
    curvatures: np.ndarray
    directions: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | slice) -> "Expansion":
        return Expansion(*(getattr(self, field.name)[rows] for field in fields(self)))

    def gram(self, other: Geometry) -> np.ndarray:
        assert isinstance(other, Expansion)
        inner = self.directions @ other.directions.T
        second = self.curvatures @ other.curvatures.T * inner
        return self.values @ other.values.T + (self.slopes @ other.slopes.T + second) * inner

    def squared_norms(self) -> np.ndarray:
        v, s, h, u = (np.square(getattr(self, field.name)).sum(axis=1) for field in fields(self))
        return v + (s + h * u) * u

    def with_total(self, other: Geometry) -> np.ndarray:
        assert isinstance(other, Expansion)
        ours, theirs = self.directions, other.directions
        products = self.values @ other.values.sum(axis=0)
        products += np.sum(self.slopes @ (other.slopes.T @ theirs) * ours, axis=1)
        for own, curvature in zip(self.curvatures.T, other.curvatures.T, strict=True):
            products += own * np.sum(ours @ (theirs.T * curvature @ theirs) * ours, axis=1)
        return products


@dataclass(frozen=True)
class Optimum:
    """A linear model fitted to all rows. `directions` are the rows (x, 1), whitened by its outputs' mean Hessian."""

    values: np.ndarray
    slopes: np.ndarray
    curvatures: np.ndarray
    directions: np.ndarray

    @classmethod
    def of(cls, task: Task) -> "Optimum":
        if not isinstance(task.loss, LinearModel):
            raise Skip(f"this solver does not serve {type(task.loss).__name__}")
        Z = np.column_stack([task.X, np.ones(len(task.X))])
        parameters = fit(task.X, task.y, loss=task.loss, seed=task.seed).reshape(-1, Z.shape[1])
        terms = task.loss.terms((Z @ parameters.T)[:, :, None], np.asarray(task.y)[:, None, None])
        values, slopes, curvatures = (np.asarray(each, float)[:, :, 0] for each in terms)
        if not curvatures.any():  # It all lies in a kink, and in expectation every row has as much.
            curvatures = np.ones_like(curvatures)
        penalty = np.diag(np.append(np.full(task.X.shape[1], task.loss.l2), 0.0))
        return cls(values, slopes, curvatures, Z @ _whitener(Z.T * curvatures.mean(axis=1) @ Z + penalty))


def geometry_of(task: Task, *, emphasis: float = 1.0, hessian: bool = True) -> Geometry:
    """A kernel's features. For any other loss, its expansion at the optimum of all rows, with or without Hessians.

    `emphasis` weighs the gradient against the other moments, in squared length. A model's error is first order in it.
    """
    loss, X, n = task.loss, task.X, len(task.X)
    none = np.empty((n, 0))
    if isinstance(loss, Kernel):
        return KernelGeometry(loss, X)
    if isinstance(loss, Covariance):
        return _balanced(none, none, np.ones((n, 1)), X, emphasis)
    if isinstance(loss, KMeans):
        # Its Hessian holds only the clusters' sizes, so their second moments stand in for it.
        distances = cdist(X, fit(X, loss=loss, seed=task.seed).reshape(loss.k, -1), "sqeuclidean")
        Z = np.column_stack([X, np.ones(n)])
        nearest = np.eye(loss.k)[distances.argmin(axis=1)]
        return _balanced(
            distances.min(axis=1, keepdims=True),
            nearest,
            nearest if hessian else none,
            Z @ _whitener(Z.T @ Z),
            emphasis,
        )
    best = Optimum.of(task)
    return _balanced(best.values, best.slopes, best.curvatures if hessian else none, best.directions, emphasis)


def _balanced(
    values: np.ndarray, slopes: np.ndarray, curvatures: np.ndarray, directions: np.ndarray, emphasis: float
) -> Expansion:
    """Each kind of moment at a mean squared length of 1, or `emphasis`, and a constant for the total weight."""
    lengths = np.square(directions).sum(axis=1)

    def scaled(part: np.ndarray, power: int) -> np.ndarray:
        return part / (np.sqrt(np.mean(np.square(part).sum(axis=1) * lengths**power)) or 1.0)

    plain = np.column_stack([scaled(values, 0), np.ones(len(values))])
    return Expansion(plain, np.sqrt(emphasis) * scaled(slopes, 1), scaled(curvatures, 2), directions)


def _whitener(matrix: np.ndarray) -> np.ndarray:
    """W with W' M W = I, without the directions in which M is flat. Units do not decide which those are."""
    units = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0))
    sizes, directions = np.linalg.eigh(matrix / units / units[:, None])
    kept = sizes > FLAT * sizes[-1]
    return directions[:, kept] / np.sqrt(sizes[kept]) / units[:, None]
