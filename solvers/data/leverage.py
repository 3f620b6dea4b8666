"""Whitening and leverage scores of a design matrix that is made a block at a time."""

from collections.abc import Callable

import numpy as np

from ..numerics.arrays import Array
from ..numerics.linalg import second_moment, squared_lengths, squared_norms, typical_row
from ..numerics.whitening import shortened, whitener_from, whitener_of
from .rows import Rows

Design = Callable[[Rows], Array]


def design_whitener(rows: Rows, design: Design) -> Array:
    """An upper triangular M for which design @ M has orthonormal columns, under the rows' weights."""

    def moment(basis: Array | None) -> Array:
        def part(block: Rows) -> Array:
            return second_moment(design(block) if basis is None else design(block) @ basis, block.weights)

        return rows.summed(part)

    return whitener_from(moment)


def leverage(rows: Rows, design: Design) -> Array:
    """z^T (sum of w z z^T)^-1 z, for each row z of the design."""
    if rows.is_sparse:  # Its design is small enough to hold whole. The scores are estimates.
        Z = design(rows)
        return squared_lengths(Z, shortened(whitener_of(Z, rows.weights)))
    probes = design(rows.probes(256))
    center = np.zeros(probes.shape[1])
    if np.all(probes[:, -1] == 1) and np.all(rows.per_row(lambda block: design(block)[:, -1] == 1)):
        center[:-1] = typical_row(probes)[:-1]  # With an intercept, this changes no leverage and saves precision.
    whiten = design_whitener(rows, lambda block: design(block) - center)
    return rows.per_row(lambda block: squared_norms((design(block) - center) @ whiten))
