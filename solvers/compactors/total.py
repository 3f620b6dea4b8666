"""The true total of phi, against which the residual is taken."""

import numpy as np

from ..data.sampling import inclusion, subsample, systematic
from ..numerics.arrays import Array
from ..numerics.neighbours import kd_order
from ..numerics.parallel import blocks, each
from .pool import Instance

STRATUM_ROWS = 2**16  # Rows that are put in kd order at once: the work stays linear, and in cache.


def true_total(instance: Instance, witnesses: int) -> Array:
    """The weighted total of phi over the instance's rows, which the instance then keeps."""
    if instance.total is None:
        instance.total = _estimated(instance, witnesses)
    return instance.total


def _estimated(instance: Instance, witnesses: int) -> Array:
    """A kernel's total is the rows themselves, and each use of it costs a pass over them.

    So `witnesses` of them stand in for the rest, drawn evenly along a kd order, or at random if effort is low.
    """
    rows, phi = instance.rows, instance.embedding
    if len(rows) <= (instance.effort.survey if phi.finite else witnesses):
        return phi.total_of(rows)
    if phi.finite:
        return np.asarray(phi.survey(rows, instance.effort.survey, instance.rng)[1])
    if not instance.effort.stratified:
        return phi.total_of(subsample(rows, witnesses, instance.rng))
    chances = inclusion(rows.weights, witnesses)
    strata = blocks(len(rows), min(STRATUM_ROWS, STRATUM_ROWS * 32 // rows.width))
    rngs = instance.rng.spawn(len(strata))

    def stratum(number: int) -> Array:
        block, p = rows.block(strata[number]), chances[strata[number]]
        order = kd_order(block.X, rngs[number])
        kept = order[systematic(p[order], rngs[number]) > 0]
        return phi.total(phi.lift(block.take(kept)), block.weights[kept] / p[kept])

    total = np.concatenate(list(each(stratum, range(len(strata)))))
    total[:, -1] *= rows.weights.sum() / total[:, -1].sum()
    return total
