"""Training for a user's own loss, from its values and its gradient alone."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from halver.harness.training.models import Linear, Model, Query
from halver.solvers import LinearModel, Loss

GRADIENT_TOLERANCE = 1e-10  # On the mean loss. Central differences are good to about this.
MAX_STEPS = 2000
MAX_DENSE_PARAMETERS = 300  # Beyond this, BFGS's matrix costs more than the steps that it saves.


def fit_own(loss: Loss, rows: Any, seed: int) -> Model | None:
    """The local optimum that BFGS reaches from the zero query, or None if the loss has no optimum or no value there."""
    if not loss.has_optimum:
        return None
    d, total = rows.X.shape[1], rows.weights.sum()
    width = loss.query_width(d, int(rows.y.max()) + 1 if loss.target == "class" else 0)
    shares, penalties = rows.weights / total, np.zeros(width)
    if isinstance(loss, LinearModel):
        penalties.reshape(-1, d + 1)[:, :d] = loss.l2 / total

    def objective(query: np.ndarray) -> float:
        value = shares @ Query(loss, query).losses(rows.X, rows.y) + penalties @ query**2 / 2
        return value if np.isfinite(value) else np.inf

    def gradient(query: np.ndarray) -> np.ndarray:
        return loss.gradient(rows.X, rows.y, shares, query[None])[0] + penalties * query

    start, options = np.zeros(width), {"gtol": GRADIENT_TOLERANCE, "maxiter": MAX_STEPS}
    with np.errstate(all="ignore"):  # A line search may try steps that overflow.
        if objective(start) == np.inf:
            return None
        if width <= MAX_DENSE_PARAMETERS:
            best = minimize(objective, start, jac=gradient, method="BFGS", options=options).x
        else:
            best = minimize(objective, start, jac=gradient, method="L-BFGS-B", options=options | {"ftol": 0}).x
    return Linear(loss, best.reshape(-1, d + 1)) if isinstance(loss, LinearModel) else Query(loss, best)
