"""Measure a coreset: search the queries for the one on which its sum is furthest from the full sum."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .data import checks
from .data.inputs import Input
from .data.rows import Rows
from .losses.base import Loss, as_loss
from .numerics.arrays import Array
from .numerics.parallel import serial_blas
from .queries import as_queries
from .search import Climbers, Gap, sums, within_unit_ball

# Queries tried before climbing, and then the (climbers, steps) of each round. In one region, the gap of a good coreset
# has many peaks of like height. Among a linear model's several regions, one stands out, and less search finds it.
THOROUGH = 1024, ((80, 3), (20, 4), (5, 18))
QUICK = 384, ((32, 2), (10, 3), (3, 16))
SUGGESTED = 512  # The most queries that the coreset itself may suggest.
STREAM = 0xAD  # The search's random numbers are apart from those of any seed that builds a coreset.


@dataclass(frozen=True, eq=False)
class Worst:
    """The largest |full sum - coreset sum| found, over the total weight, and the query that gives it."""

    value: float
    query: Array
    _bound: Callable[[], float | None] = field(repr=False)

    @cached_property
    def upper_bound(self) -> float | None:
        """What no query can exceed, or None if there is no such formula. It is computed when first read."""
        bound = self._bound()
        if bound is not None and bound < self.value * (1 - 1e-6):
            raise ValueError(
                f"the error {self.value:g} exceeds its bound {bound:g}: the kernel's peak is too low, "
                "or the kernel is not positive semi-definite"
            )
        return bound

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.value, self.query, self.upper_bound)


def _rebuilt(value: float, query: Array, bound: float | None) -> Worst:
    return Worst(value, query, lambda: bound)


class Adversary:
    """`max_discrepancy` for many coresets of one data set: the full sums at the starting queries are kept."""

    def __init__(
        self, X: Any, y: Any = None, *, loss: Loss, queries: Any = None, sample_weight: Any = None, seed: int = 0
    ) -> None:
        target, queries = as_loss(loss).target, as_queries(queries)
        given = Input.of(X, y, sample_weight, loss)
        labelled = given.y is not None and target == "class"
        self._classes = checks.classes_of(np.asarray(given.y)[given.weights > 0]) if labelled else None
        self._rows, self._encoding = given.rows(self._classes), given.encoding
        self._loss = loss.settled(self._rows)
        self._default = queries is None
        self._loss.check(self._rows, queries)
        rng = np.random.default_rng([checks.whole("seed", seed, 0), STREAM])
        self._own_search = self._loss.search(self._rows, rng)
        if self._own_search is not None:
            return
        with serial_blas():
            self._regions = regions = self._loss.regions(self._rows, queries, rng)
            self._formula = self._loss.closed_form(self._rows, regions[0])
            self._exact = self._formula is not None or regions[0].finite
            if self._formula is None:
                starts, self._rounds = THOROUGH if len(regions) == 1 else QUICK
                self._climbers = Climbers.spread(regions, starts, rng)
                self._full = self._checked_sums(self._climbers.queries())

    def _checked_sums(self, queries: Array) -> Array:
        full = sums(self._loss, self._rows, queries)
        if full.shape != (len(queries),) or np.isnan(full).any():  # Let the loss name its fault.
            self._rows.summed(lambda block: block.weights @ self._loss.features(block, queries))
        return full

    def __call__(self, core: Any) -> Worst:
        """The worst query for anything that has `X`, `y` and `weights`."""
        held = self._rows_of(core)
        total = self._rows.weights.sum()
        if self._own_search is not None:
            gap, query = self._own_search(held)
            return Worst(float(gap / total), query, lambda: None)
        with serial_blas():
            gap, query = self._worst(held)

        def bound() -> float | None:
            if self._exact:
                return float(gap / total)
            with serial_blas():
                return None if self._bound is None else float(self._bound(held) / total)

        return Worst(float(gap / total), query, bound)

    def _rows_of(self, core: Any) -> Rows:
        try:
            loss = self._loss
            given = Input.of(core.X, core.y, core.weights, loss, self._encoding)
        except ValueError as error:
            raise ValueError(f"core: {error}") from error
        if given.X.shape[1] != self._rows.width:
            raise ValueError(f"core has {given.X.shape[1]} columns, but X has {self._rows.width}")
        if given.y is not None and self._classes is not None and not np.isin(given.y, self._classes).all():
            raise ValueError("core has a label that y does not")
        held = given.rows(self._classes)
        self._loss.check(held, None)
        return held

    def _worst(self, core: Rows) -> tuple[float, Array]:
        gap = Gap(self._loss, self._rows, core)
        if self._formula is None:
            climbers, gaps = self._climbers, gap.at(self._climbers.queries(), self._full)
        else:
            climbers = self._at(self._formula(core)[None])
            gaps = gap.at(climbers.queries())
        if not self._regions[0].finite and len(starts := self._loss.starts(core)[:SUGGESTED]):
            suggested = self._at(starts) if self._default else self._nearest_in_ball(starts)
            climbers, gaps = climbers.plus(suggested), np.concatenate([gaps, gap.at(suggested.queries())])
        queries, gaps = gap.climbed(climbers, gaps, () if self._exact else self._rounds)
        return float(np.abs(gaps).max()), queries[np.abs(gaps).argmax()]

    def _at(self, queries: Array) -> Climbers:
        return Climbers(self._regions, np.zeros(len(queries), int), queries, np.zeros_like(queries))

    def _nearest_in_ball(self, queries: Array) -> Climbers:
        [ball] = self._regions
        offsets = within_unit_ball((queries - ball.centers) / ball.shape)
        return Climbers(self._regions, np.zeros(len(queries), int), ball.centers.repeat(len(queries), 0), offsets)

    @cached_property
    def _bound(self) -> Callable[[Rows], float] | None:
        return self._loss.bound(self._rows)


def max_discrepancy(
    X: Any, y: Any, core: Any, *, loss: Loss, queries: Any = None, sample_weight: Any = None, seed: int = 0
) -> Worst:
    """The largest |full sum - coreset sum| that a search of the queries finds, over the total weight.

    The search shares no queries with the building of the coreset. It is exact for quadratic losses and
    listed queries; otherwise `value` is a lower bound. Time is linear in the rows.
    """
    return Adversary(X, y, loss=loss, queries=queries, sample_weight=sample_weight, seed=seed)(core)
