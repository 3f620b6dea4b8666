"""The linear support vector machine, to about twelve digits, by a primal-dual interior-point method."""

import numpy as np

GAP = 1e-13  # Relative duality gap at which to stop: close to what float64 can resolve.
MAX_ITERATIONS = 200  # Usually 15 to 60 are needed.
TO_BOUNDARY = 0.99  # The share of the way to the boundary that a step takes, as is usual.


def fit_hinge(Z: np.ndarray, weights: np.ndarray, l2: float, margins: np.ndarray | float = 1.0) -> np.ndarray:
    """Minimise sum_i weights_i max(0, margins_i - Z_i.q) + l2/2 |w|^2 over q = (w, b), with Z_i = y_i (x_i, 1).

    Mehrotra's predictor and corrector (1992) on the usual quadratic programme. `primal` holds each row's surplus
    margin and its hinge loss; `dual` holds their multipliers, which sum to the row's weight. An iteration costs n d^2.
    """
    penalty = np.append(np.full(Z.shape[1] - 1, l2), 0.0)
    q = np.zeros(Z.shape[1])
    primal, dual = np.outer([1.0, 2.0], np.ones(len(Z))), np.outer([0.5, 0.5], weights)
    best, least = q, np.inf
    for _ in range(MAX_ITERATIONS):
        objective = weights @ np.maximum(margins - Z @ q, 0) + penalty @ q**2 / 2
        if objective < least:
            best, least = q, objective
        if np.vdot(primal, dual) <= GAP * objective or objective == 0:
            break
        q, primal, dual = _iterate(Z, margins, weights, penalty, q, primal, dual)
    return best


def _iterate(
    Z: np.ndarray,
    margins: np.ndarray | float,
    weights: np.ndarray,
    penalty: np.ndarray,
    q: np.ndarray,
    primal: np.ndarray,
    dual: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    stiffness = 1 / np.sum(primal / dual, axis=0)
    normal = (Z.T * stiffness) @ Z + np.diag(penalty)
    scale = 1 / np.sqrt(np.maximum(np.diag(normal), np.finfo(float).tiny))
    inverse = np.linalg.pinv(normal * scale * scale[:, None], hermitian=True) * scale * scale[:, None]
    infeasible, gradient = Z @ q + primal[1] - margins - primal[0], penalty * q - dual[0] @ Z

    def newton(products: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The step that changes primal * dual by `products`, and the length at which it leaves the positive orthant."""
        right_side = products[0] / dual[0] - products[1] / dual[1] - infeasible
        dq = inverse @ ((stiffness * right_side) @ Z - gradient)
        d_dual = np.outer([1.0, -1.0], stiffness * (right_side - Z @ dq))
        d_primal = (products - primal * d_dual) / dual
        return dq, d_primal, d_dual, 1 / max(1.0, np.max(-d_primal / primal), np.max(-d_dual / dual))

    gap = np.vdot(primal, dual)
    _, d_primal, d_dual, length = newton(-primal * dual)
    centring = (np.vdot(primal + length * d_primal, dual + length * d_dual) / gap) ** 3
    target = centring * gap * weights / (2 * weights.sum())
    dq, d_primal, d_dual, length = newton(target - primal * dual - d_primal * d_dual)
    length *= TO_BOUNDARY
    return q + length * dq, primal + length * d_primal, dual + length * d_dual
