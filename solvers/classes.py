"""Keep every class: reserve a row of each one that chance could lose."""

import numpy as np

from .arrays import Array
from .rows import Rows

SAFE = 30  # A class that expects this many rows is lost with a chance of about 1e-13.


def reserved(rows: Rows, chances: Array, size: int, rng: np.random.Generator, *, equal: bool) -> tuple[Array, Array]:
    """Positions and weights of one row from each rare class, if `size` has room for all classes.

    The row gets an even share of its class's weight or, if `equal`, the weight of every other row.
    """
    expected, mass = rows.class_totals(chances), rows.class_totals(rows.weights)
    present = np.flatnonzero(mass)
    index, weights = [], []
    for label in present[expected[present] < SAFE] if 1 < len(present) <= size else ():
        members = np.flatnonzero(rows.y == label)
        if chances[members].max() < 1:  # Otherwise one of its rows is certain to stay.
            index.append(rng.choice(members, p=chances[members] / chances[members].sum()))
            weights.append(mass[label] / (expected[label] if equal else max(expected[label], 1)))
    return np.array(index, np.intp), np.array(weights)
