"""Compare a coreset with uniform samples, by sums over the rows, which one pass over any file makes exact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from halver.harness.cluster.profile import Profile
from halver.harness.compressing.trees import held_out_losses
from halver.solvers import Coreset, Covariance, Kernel, Learner, LinearModel, Loss, compress, fit

SAMPLES = 3
"""Uniform samples, of which the median counts: one unlucky sample would flatter the coreset."""

PENALTIES = np.logspace(-2, 3, 11).tolist()
"""Tried for the samples' linear models. They are scikit-learn's 1 / C, for rows of weight 1."""

DENSITY_ROWS = 64
"""Rows at which kernel densities are compared: enough for a steady figure, at less cost than choosing the rows."""

STREAM = 0x7E57
"""Keeps the random numbers here apart from those that choose the coreset."""

BLOCK_ROWS = 1 << 12
"""Rows whose losses at every query are held at once."""


@dataclass(frozen=True)
class Comparison:
    sums: Callable[[Any], np.ndarray]  # what rows with X, y and weights add to the sums over all rows
    figures: Callable[[np.ndarray], dict[str, Any]]  # the report's figures, given the sums over all rows


def compare(loss: Loss, core: Coreset, reference: Coreset, pool: Coreset, *, classes: int, seed: int) -> Comparison:
    """The comparison that says most for this loss.

    `reference` is all the rows or a larger coreset of them, and `pool` is all the rows or a larger uniform sample.
    """
    rng = np.random.default_rng([seed, STREAM])
    if isinstance(loss, Learner):
        figures = held_out_losses(loss, core, pool, SAMPLES, rng)
        return Comparison(lambda _: np.zeros(1), lambda _: dict(figures))
    draw = partial(compress, pool.X, pool.y, sample_weight=pool.weights, size=len(core), loss=loss, method="uniform")
    samples = [draw(seed=own) for own in rng.integers(2**32, size=SAMPLES).tolist()]
    if isinstance(loss, Covariance):
        return Comparison(_moments, partial(_moment_errors, core, samples))
    if isinstance(loss, Kernel):
        points = rng.choice(reference.X, DENSITY_ROWS, p=reference.weights / reference.weights.sum())
        densities = partial(_loss_sums, loss, points)
        return Comparison(densities, partial(_relative_errors, densities, core, samples))
    train = partial(fit, classes=np.arange(classes) if loss.target == "class" else None, seed=seed)
    models = [train(rows.X, rows.y, loss=loss, sample_weight=rows.weights) for rows in (reference, core, *samples)]
    if isinstance(loss, LinearModel):
        models += _tuned_models(
            partial(_penalised_model, train, loss), samples, partial(_loss_sums, loss, rows=reference)
        )
    return Comparison(partial(_loss_sums, loss, np.stack(models)), partial(_mean_losses, reference.weights.sum()))


def _loss_sums(loss: Loss, queries: np.ndarray, rows: Any) -> np.ndarray:
    y = np.zeros(len(rows.weights)) if rows.y is None else rows.y
    sums = np.zeros(len(queries))
    for start in range(0, len(y), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        with np.errstate(over="ignore"):  # A small sample's model may give a far row a loss beyond any number.
            sums += rows.weights[block] @ loss.values(rows.X[block], y[block], queries)
    return sums


def _mean_losses(total_weight: float, sums: np.ndarray) -> dict[str, Any]:
    """The sums are of the reference's model, the coreset's, and then one of each sample for each penalty."""
    means = sums / total_weight
    uniform = np.median(means[2:].reshape(-1, SAMPLES).min(axis=0))
    return {"loss_from_all_rows": means[0], "loss_from_output": means[1], "loss_from_uniform": uniform}


def _moments(rows: Any) -> np.ndarray:
    return (rows.X.T * rows.weights) @ rows.X


def _moment_errors(core: Coreset, samples: Sequence[Coreset], moments: np.ndarray) -> dict[str, Any]:
    """The columns are scaled to one size, so that none drowns the others."""
    sizes = np.sqrt(np.where(moments.diagonal() > 0, moments.diagonal(), 1))
    units = np.outer(sizes, sizes)
    return _relative_errors(lambda rows: _moments(rows) / units, core, samples, moments / units)


def _relative_errors(sums_of: Callable, core: Coreset, samples: Sequence[Coreset], sums: np.ndarray) -> dict[str, Any]:
    ours, *uniform = (np.linalg.norm(sums_of(rows) - sums) / (np.linalg.norm(sums) or 1) for rows in (core, *samples))
    return {"error_of_output": ours, "error_of_uniform": np.median(uniform)}


def _tuned_models(train: Callable, samples: Sequence[Coreset], judge: Callable) -> list[np.ndarray]:
    """Each sample's models at the setting that is best for the first sample, and at the penalties on either side."""
    paths = [[train(samples[0], l2, standardize) for l2 in PENALTIES] for standardize in (False, True)]
    standardize, best = divmod(int(judge(np.concatenate(paths)).argmin()), len(PENALTIES))
    return [train(sample, l2, standardize) for l2 in PENALTIES[max(best - 1, 0) : best + 2] for sample in samples]


def _penalised_model(train: Callable, loss: Loss, sample: Coreset, l2: float, standardize: bool) -> np.ndarray:
    """The sample's model. Standardising a column is the same as multiplying its penalty by its variance."""
    penalty = l2 * _scales(sample.X) ** 2 if standardize else l2
    return train(sample.X, sample.y, loss=loss, l2=penalty, sample_weight=sample.weights / sample.weights.mean())


def _scales(X: Any) -> np.ndarray:
    """The columns' standard deviations, but 1 for those of 0 and 1."""
    entries = sparse.coo_array(X)
    has_amounts = np.bincount(entries.col, ~np.isin(entries.data, (0, 1)), X.shape[1]) > 0
    return np.where(has_amounts, Profile.of(X, np.ones(X.shape[0]), np.random.default_rng(0)).scale, 1)
