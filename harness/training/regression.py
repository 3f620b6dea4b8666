"""Generalised linear, Huber and quantile regression, to rounding error. The formulas here are not the solvers'."""

from collections.abc import Callable

import numpy as np

from halver.harness.training.hinge import fit_hinge

Terms = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""From the rows' scores to their losses, up to a constant for each row, their slopes and their curvatures."""

MAX_NEWTON_STEPS = 200
MAX_HALVINGS = 60
RARE = 1e-30  # The mean that is fitted to targets that are all zero, which have no optimum.
FLAT = 1e-9  # Stands in for the curvature of Huber's straight parts, so that every step is finite.


def fit_deviance(Z: np.ndarray, y: np.ndarray, weights: np.ndarray, l2: float, power: float) -> np.ndarray:
    """The (w, b) of a Tweedie model with the log link, for rows Z = (x, 1). Above the power 2 it is a local optimum."""
    mean = np.average(y, weights=weights)
    start = np.append(np.zeros(Z.shape[1] - 1), np.log(mean or RARE))

    def terms(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        fitted, observed = np.exp((2 - power) * scores), y * np.exp((1 - power) * scores)
        first = scores if power == 2 else fitted / (2 - power)
        second = y * scores if power == 1 else observed / (1 - power)
        return first - second, fitted - observed, np.abs((2 - power) * fitted - (1 - power) * observed)

    return _newton(terms, Z, weights, l2, start) if mean else start


def fit_huber(Z: np.ndarray, y: np.ndarray, weights: np.ndarray, l2: float, delta: float) -> np.ndarray:
    """Newton's method needs rows within delta, so delta starts beyond all residuals and shrinks to its own size."""
    q = np.append(np.zeros(Z.shape[1] - 1), np.median(y))
    widest = max(np.ptp(y), delta)
    for width in np.geomspace(widest, delta, 2 + int(np.log10(widest / delta))):

        def terms(scores: np.ndarray, width: float = width) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            size = np.abs(scores - y)
            values = np.where(size <= width, size**2 / 2, width * (size - width / 2))
            return values, np.sign(scores - y) * np.minimum(size, width), np.where(size <= width, 1, FLAT)

        q = _newton(terms, Z, weights, l2 * width / delta, q)
    return q


def fit_quantile(Z: np.ndarray, y: np.ndarray, weights: np.ndarray, l2: float, level: float) -> np.ndarray:
    """The pinball loss is the sum of two hinges. They are fitted to a target of unit size."""
    center = np.median(y)
    unit = np.abs(y - center).mean() or 1.0
    margins = np.concatenate([y - center, center - y]) / unit
    q = unit * fit_hinge(
        np.vstack([Z, -Z]), np.concatenate([level * weights, (1 - level) * weights]), l2 * unit, margins
    )
    return np.append(q[:-1], q[-1] + center)


def _newton(terms: Terms, Z: np.ndarray, weights: np.ndarray, l2: float, q: np.ndarray) -> np.ndarray:
    """Newton's method with halved steps, until none lowers the objective."""
    penalty, center = np.append(np.full(len(q) - 1, l2), 0.0), np.append(Z[:, :-1].mean(axis=0), 0.0)
    Z, q = Z - center, np.append(q[:-1], q[-1] + center @ q)
    for _ in range(MAX_NEWTON_STEPS):
        values, slopes, curvatures = terms(Z @ q)
        hessian = (Z.T * (weights * curvatures)) @ Z + np.diag(penalty)
        scale = 1 / np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
        gradient = (weights * slopes) @ Z + penalty * q
        step = scale * np.linalg.lstsq(hessian * scale * scale[:, None], scale * gradient)[0]
        for trial in (q - step / 2**halvings for halvings in range(MAX_HALVINGS)):
            with np.errstate(all="ignore"):  # Subtracting row by row keeps digits that two totals would lose.
                change = weights @ (terms(Z @ trial)[0] - values) + penalty @ (trial**2 - q**2) / 2
            if change < 0:
                break
        else:
            break
        q = trial
    return np.append(q[:-1], q[-1] - center @ q)
