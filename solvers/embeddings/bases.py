"""The coordinates in which a linear model's gradients and Hessians are matched."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..numerics.arrays import TINY, Array
from ..numerics.linalg import squared_norms
from ..numerics.parallel import each
from ..numerics.whitening import folding, have_full_whitener, whitener_of
from .fitting import Fit, Objective

TERM_COLUMNS = 640  # Columns in all whitened copies of a row. Past this, heads share a whitening.
FOLDED_WIDTHS = (256, 1024)  # Rows too wide to whiten are folded into as many columns as the size, within these bounds.


class Bases:
    """A *head* is one output of one fit. Each of the `groups` of heads has one whitener, of their mean Hessian.

    The first fit shares its whitener with no other.
    """

    def __init__(self, objective: Objective, fits: Sequence[Fit], size: int) -> None:
        self._objective = objective
        self._fold = None if have_full_whitener(objective.Z) else _folding(objective, fits[0], size)
        self.width = (objective.Z if self._fold is None else self._fold).shape[1]
        outputs, terms = len(fits[0].model), max(TERM_COLUMNS // self.width, 2)
        edges = np.arange(len(fits) * outputs + 1)
        if len(edges) > terms + 1:
            edges = np.r_[0, np.linspace(1, len(fits), min(terms, len(fits))).round().astype(int)] * outputs
        self.groups = [slice(low, high) for low, high in pairwise(edges)]
        self._curvatures = np.hstack([(fit.curvatures + objective.least_curvature) / fit.scale for fit in fits])
        self._penalties = np.repeat([fit.penalty / fit.scale for fit in fits], outputs, axis=0)
        self.whiteners = list(each(self.whitener, self.groups))

    def folded(self, Z: Array) -> Array:
        """Rows, or gradients, in the columns on which the whiteners act."""
        return Z if self._fold is None else Z @ self._fold

    def whitener(self, heads: slice) -> Array:
        penalties = self._penalties[heads]
        penalty = np.exp(np.log(penalties + TINY).mean(0)) * penalties.all(0)
        if self._fold is not None:
            penalty = penalty @ (self._fold * self._fold)
        weights = self._objective.shares * self._curvatures[:, heads].mean(1)
        return whitener_of(self.folded(self._objective.Z), weights, penalty, full=True)

    def moves(self, heads: Array, steps: Array) -> Array:
        """The changes of model that these steps stand for, each in the coordinates of its head."""
        moves = np.empty_like(steps)
        for group, whiten in zip(self.groups, self.whiteners, strict=True):
            own = (group.start <= heads) & (heads < group.stop)
            moves[own] = steps[own] @ whiten.T
        return moves if self._fold is None else moves @ self._fold.T


def _folding(objective: Objective, fit: Fit, size: int) -> Array:
    """The columns whose gradients vary most, against their curvature, stay apart."""
    squares = objective.Z * objective.Z
    diagonal = (objective.shares * fit.curvatures.mean(1)) @ squares + fit.penalty
    worth = (objective.shares * squared_norms(fit.slopes)) @ squares / np.maximum(diagonal, TINY)
    worth[-1] = np.inf  # The intercept.
    return folding(diagonal, worth, min(int(np.clip(size, *FOLDED_WIDTHS)), len(diagonal)))
