"""Fitted models, in the terms that scoring needs."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from halver.solvers import Learner, Loss


class Model(Protocol):
    """The objective is the weighted sum of `losses`, plus `penalty`."""

    @property
    def penalty(self) -> float: ...

    def losses(self, X: np.ndarray, y: Any) -> np.ndarray: ...

    def classify(self, X: np.ndarray) -> np.ndarray | None:
        """Predicted class codes, or None if the model is no classifier."""
        return None

    def distance(self, reference: Any) -> float | None:
        """How far the parameters are from the reference's, relative to their norm, if that has a meaning."""
        return None


def _relative(values: np.ndarray, reference: np.ndarray) -> float:
    return float(np.linalg.norm(values - reference) / (np.linalg.norm(reference) or 1.0))


@dataclass(frozen=True)
class Linear(Model):
    """One row (w, b), or one for each class when there are more than two."""

    loss: Loss
    parameters: np.ndarray

    @property
    def penalty(self) -> float:
        return getattr(self.loss, "l2", 0.0) / 2 * float(np.sum(self.parameters[:, :-1] ** 2))

    def losses(self, X: np.ndarray, y: Any) -> np.ndarray:
        return self.loss.values(X, y, self.parameters.reshape(1, -1))[:, 0]

    def classify(self, X: np.ndarray) -> np.ndarray | None:
        if self.loss.target != "class":
            return None
        scores = X @ self.parameters[:, :-1].T + self.parameters[:, -1]
        return scores[:, 0] > 0 if len(self.parameters) == 1 else scores.argmax(axis=1)

    def distance(self, reference: "Linear") -> float:
        return _relative(self.parameters, reference.parameters)


@dataclass(frozen=True)
class Query(Model):
    """The best query of a user's own loss, whose layout only that loss knows."""

    loss: Loss
    query: np.ndarray
    penalty: float = 0.0

    def losses(self, X: np.ndarray, y: Any) -> np.ndarray:
        return np.asarray(self.loss.values(X, y, self.query[None]))[:, 0]

    def distance(self, reference: "Query") -> float:
        return _relative(self.query, reference.query)


@dataclass(frozen=True)
class Centres(Model):
    """A k-means solution."""

    centres: np.ndarray
    penalty: float = 0.0

    def losses(self, X: np.ndarray, y: Any) -> np.ndarray:
        return cdist(X, self.centres, "sqeuclidean").min(axis=1)

    def distance(self, reference: "Centres") -> float:
        ours, theirs = linear_sum_assignment(cdist(self.centres, reference.centres, "sqeuclidean"))
        return _relative(self.centres[ours], reference.centres[theirs])


@dataclass(frozen=True)
class Subspace(Model):
    """Leading principal directions, as orthonormal columns. A row's loss is its squared distance from their span."""

    basis: np.ndarray
    penalty: float = 0.0

    def losses(self, X: np.ndarray, y: Any) -> np.ndarray:
        return np.sum((X - X @ self.basis @ self.basis.T) ** 2, axis=1)

    def distance(self, reference: "Subspace") -> float:
        return _relative(self.basis @ self.basis.T, reference.basis @ reference.basis.T)


@dataclass(frozen=True)
class Estimated(Model):
    """A fitted estimator, scored by its log loss or squared error."""

    estimator: Any
    penalty: float = 0.0

    def losses(self, X: np.ndarray, y: Any) -> np.ndarray:
        return Learner(self.estimator).values(X, y, [self.estimator])[:, 0]

    def classify(self, X: np.ndarray) -> np.ndarray | None:
        return self.estimator.predict(X) if hasattr(self.estimator, "classes_") else None


def relative_weights(rows: Any) -> np.ndarray | None:
    """With a mean of 1, for which estimators' defaults are made. None if they are equal, which is quicker."""
    return None if np.allclose(rows.weights, rows.weights[0]) else rows.weights / rows.weights.mean()


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with this seed in all its parts."""
    from sklearn.base import clone

    seeds = {name: seed for name in estimator.get_params() if name.endswith("random_state")}
    return clone(estimator).set_params(**seeds)
