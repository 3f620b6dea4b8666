"""Recognise a column that only numbers the rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|index|idx|key|row\W?_?(number|num|no|id)?|no\.?|nr\.?|#|record|case|obs|serial"
    r"|unnamed: 0)|.*[a-z]I[dD]|ID[a-z]+"
)
"""Names such as Id, customer_id, PassengerId and row."""

LEAST_ROWS = 10
"""Fewer values may count up, or differ from one another, by chance."""


@dataclass(frozen=True)
class Stretch:
    """Consecutive values of a column, which are whole numbers with no repeat."""

    rows: int
    first: float
    last: float
    counts_up: bool


def stretch_of(values: np.ndarray) -> Stretch | None:
    """None unless the values that are present are distinct whole numbers."""
    values = values[np.isfinite(values)]
    if not len(values) or (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return None
    return Stretch(len(values), values[0], values[-1], bool((np.diff(values) == 1).all()))


def only_numbers_rows(name: str, stretches: Sequence[Stretch | None]) -> bool:
    """Whether a column of these stretches is named as an identifier, or counts up from 0 or 1 to its end.

    A count from elsewhere, or one that starts again, may be years or hours.
    """
    whole = [stretch for stretch in stretches if stretch is not None]
    if len(whole) < len(stretches) or sum(stretch.rows for stretch in whole) < LEAST_ROWS:
        return False
    if IDENTIFIER.fullmatch(name):
        return True
    unbroken = all(after.first == before.last + 1 for before, after in pairwise(whole))
    return whole[0].first in (0, 1) and unbroken and all(stretch.counts_up for stretch in whole)
