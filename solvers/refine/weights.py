"""Better weights for a coreset that is too large for its Gram matrix."""

import numpy as np

from ..data.rows import Rows
from ..embeddings.base import IMPORTANCE_FLOOR, Embedding
from ..numerics.arrays import Array
from ..numerics.linalg import usual_mean
from ..numerics.parallel import blocks, each

FLOOR = 0.02  # No weight falls below this share of what it was.
BAND = 2048  # Rows in one thread's share of a product.


def reweighted(phi: Embedding, core: Rows, total: Array, steps: int) -> Array:
    """Positive weights with the same sum and a residual that is no longer, by bounded L-BFGS.

    It needs only products with phi, which must be finite, so each of the `steps` is linear in the size.
    """
    from scipy.optimize import Bounds, minimize

    bands = blocks(len(core), BAND)
    points = list(each(lambda band: phi.lift(core.block(band)), bands))
    norms = np.sqrt(np.maximum(np.concatenate([phi.squared_norms(part) for part in points]), 0), dtype=float)
    norms += IMPORTANCE_FLOOR * usual_mean(norms, core.weights) or 1.0

    def residual(weights: Array) -> Array:
        return total - sum(each(lambda i: phi.total(points[i], weights[bands[i]]), range(len(bands))))

    start = phi.squared_length(residual(core.weights))
    if start <= phi.slack * np.sum((core.weights * norms) ** 2):
        return core.weights
    unit = np.sqrt(start / len(core)) / norms  # The change in each weight that a variable of 1 stands for.

    def weights_at(x: Array) -> tuple[Array, float]:
        weights = core.weights + unit * x
        scale = core.weights.sum() / weights.sum()
        return weights * scale, scale

    def objective(x: Array) -> tuple[float, Array]:
        weights, scale = weights_at(x)
        missing = residual(weights)
        dots = np.concatenate(list(each(lambda part: phi.project(missing, part), points)))
        gradient = -2 * scale * unit * (dots - weights @ dots / weights.sum()) / start
        ridge = phi.slack / len(x)
        return phi.squared_length(missing) / start + ridge * float(x @ x), gradient + 2 * ridge * x

    bounds, options = Bounds((FLOOR - 1) * core.weights / unit), {"maxfun": steps, "gtol": 0, "ftol": 1e-7}
    found = minimize(objective, np.zeros(len(core)), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return weights_at(found.x)[0] if found.fun < 1 else core.weights
