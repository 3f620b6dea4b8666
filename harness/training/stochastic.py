"""scikit-learn's stochastic trainers for the logistic loss. Rows are visited equally often, and weights scale steps."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from halver.harness.protocols import Skip, Summary
from halver.harness.training.exact import Exact
from halver.harness.training.models import Linear, Model
from halver.solvers import Logistic, Loss


def _fit(estimator: Any, rows: Summary) -> Any:
    """Weights are scaled to a mean of one, so that the average step is the same for every coreset."""
    with warnings.catch_warnings(action="ignore"):  # It warns on stopping at the epoch that we ask it to stop at.
        return estimator.fit(rows.X, rows.y, sample_weight=rows.weights / rows.weights.mean())


@dataclass(frozen=True, kw_only=True)
class Sgd:
    """A linear model by one row a step, with step size rate / sqrt(t). It is judged against the exact optimum."""

    steps: int
    rate: float

    reference = Exact()

    def fit(self, loss: Loss, rows: Summary, seed: int) -> Model:
        from sklearn.linear_model import SGDClassifier

        if not isinstance(loss, Logistic) or np.max(np.asarray(rows.y)) > 1:
            raise Skip("the sgd trainer needs the logistic loss and two classes")
        estimator = SGDClassifier(
            loss="log_loss",
            alpha=loss.l2 / rows.weights.sum(),
            learning_rate="invscaling",
            eta0=self.rate,
            power_t=0.5,
            max_iter=max(1, self.steps // len(rows.X)),
            tol=None,
            random_state=seed,
        )
        fitted = _fit(estimator, rows)
        return Linear(loss, np.column_stack([fitted.coef_, fitted.intercept_]))


@dataclass(frozen=True)
class Network(Model):
    """A fitted network, scored by its log loss alone."""

    estimator: Any
    penalty: float = 0.0

    def losses(self, X: np.ndarray, y: Any) -> np.ndarray:
        chances = self.estimator.predict_proba(X)[np.arange(len(X)), y]
        return -np.log(np.maximum(chances, np.finfo(float).eps))

    def classify(self, X: np.ndarray) -> np.ndarray:
        return self.estimator.predict(X)


@dataclass(frozen=True, kw_only=True)
class Mlp:
    """One hidden layer, by SGD with momentum. All rows and a coreset get the same number of steps, to a whole epoch."""

    width: int
    steps: int
    batch: int
    rate: float
    decay: float

    def fit(self, loss: Loss, rows: Summary, seed: int) -> Model:
        from sklearn.neural_network import MLPClassifier

        if not isinstance(loss, Logistic):
            raise Skip("the mlp trainer needs the logistic loss")
        batch = min(self.batch, len(rows.X))
        epochs = max(1, round(self.steps * batch / len(rows.X)))
        estimator = MLPClassifier(
            (self.width,),
            solver="sgd",
            alpha=self.decay * batch,  # scikit-learn divides it by the batch's weight.
            batch_size=batch,
            learning_rate_init=self.rate,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=seed,
        )
        return Network(_fit(estimator, rows))
