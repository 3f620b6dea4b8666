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
from .queries import Region, as_queries, unit

STARTS = 1024  # Queries tried before climbing, shared among the regions.
ROUNDS = ((96, 4), (24, 5), (6, 20))  # (climbers, steps): many set out, and the most promising go on.
FIRST_STEP = 0.6  # In units of the region's radius.
LAST_STEP = 2e-3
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
        given = Input.of(X, y, sample_weight, target, as_given=loss.as_given)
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
            regions = self._loss.regions(self._rows, queries, rng)
            self._searches = [_Search(self._loss, self._rows, region, len(regions), rng) for region in regions]

    def __call__(self, core: Any) -> Worst:
        """The worst query for anything that has `X`, `y` and `weights`."""
        held = self._rows_of(core)
        total = self._rows.weights.sum()
        if self._own_search is not None:
            gap, query = self._own_search(held)
            return Worst(float(gap / total), query, lambda: None)
        with serial_blas():
            first, *others = self._searches
            found = [first.worst(held, *self._starts(held)), *(search.worst(held) for search in others)]
            gap, query = max(found, key=lambda pair: pair[0])

        def bound() -> float | None:
            if all(search.exact for search in self._searches):
                return float(gap / total)
            with serial_blas():
                return None if self._bound is None else float(self._bound(held) / total)

        return Worst(float(gap / total), query, bound)

    def _rows_of(self, core: Any) -> Rows:
        try:
            loss = self._loss
            given = Input.of(core.X, core.y, core.weights, loss.target, self._encoding, as_given=loss.as_given)
        except ValueError as error:
            raise ValueError(f"core: {error}") from error
        if given.X.shape[1] != self._rows.width:
            raise ValueError(f"core has {given.X.shape[1]} columns, but X has {self._rows.width}")
        if given.y is not None and self._classes is not None and not np.isin(given.y, self._classes).all():
            raise ValueError("core has a label that y does not")
        held = given.rows(self._classes)
        self._loss.check(held, None)
        return held

    def _starts(self, core: Rows) -> tuple[Array, Array] | tuple[()]:
        """Centres and offsets of the queries that the coreset itself suggests, such as the model that it trains."""
        region = self._searches[0].region
        if region.finite or not len(starts := self._loss.starts(core)[: STARTS // 2]):
            return ()
        if self._default:
            return starts, np.zeros_like(starts)
        offsets = (starts - region.centers) / region.shape  # The nearest queries of the ball.
        return np.broadcast_to(region.centers, starts.shape), offsets / np.maximum(_lengths(offsets), 1)

    @cached_property
    def _bound(self) -> Callable[[Rows], float] | None:
        return self._loss.bound(self._rows)


def _quietly(function: Callable[..., Any]) -> Callable[..., Any]:
    """Without NumPy's warnings: a search may well reach queries at which a loss overflows."""
    return np.errstate(all="ignore")(function)


class _Search:
    """Within one region: the closed form if there is one, else projected gradient ascent from the worst starts."""

    def __init__(self, loss: Loss, rows: Rows, region: Region, regions: int, rng: np.random.Generator) -> None:
        self.loss, self.rows, self.region, self.regions = loss, rows, region, regions
        self.formula = loss.closed_form(rows, region)
        self.exact = self.formula is not None or region.finite
        if self.formula is None:
            self.centers, self.offsets = region.spread(STARTS // regions, rng)
            self.full = self.sums(rows, self.centers + region.stretch(self.offsets))
            if self.full.shape != (len(self.centers),) or np.isnan(self.full).any():  # Let the loss name its fault.
                rows.summed(
                    lambda block: block.weights @ loss.features(block, self.centers + region.stretch(self.offsets))
                )

    def sums(self, rows: Rows, queries: Array) -> Array:
        width = len(queries) * max(1, queries.shape[1] // rows.width)
        return rows.summed(_quietly(lambda block: block.weights @ self.loss.values(block.X, block.y, queries)), width)

    def slopes(self, rows: Rows, queries: Array) -> Array:
        return rows.summed(_quietly(lambda block: self.loss.gradient(block.X, block.y, block.weights, queries)))

    def gaps(self, core: Rows, queries: Array, full: Array | None = None) -> Array:
        """An overflow on rows that the coreset lacks is an infinite gap. Outside the loss's domain there is none."""
        gaps = (self.sums(self.rows, queries) if full is None else full) - self.sums(core, queries)
        return np.where(np.isnan(gaps), 0, gaps)

    @_quietly
    def worst(self, core: Rows, *starts: Array) -> tuple[float, Array]:
        """`starts` are the centres and offsets of further queries from which to set out."""
        region = self.region
        if self.formula is not None:
            centers = self.formula(core)[None]
            offsets, gaps = np.zeros_like(centers), self.gaps(core, centers)
        else:
            centers, offsets = self.centers, self.offsets
            gaps = self.gaps(core, centers + region.stretch(offsets), self.full)
        if starts:
            centers, offsets = np.concatenate([centers, starts[0]]), np.concatenate([offsets, starts[1]])
            gaps = np.concatenate([gaps, self.gaps(core, starts[0] + region.stretch(starts[1]))])
        steps = np.full(len(gaps), FIRST_STEP)
        for climbers, count in () if self.exact else ROUNDS:
            best = np.argsort(-np.abs(gaps), kind="stable")[: -(-climbers // self.regions)]
            centers, offsets, gaps, steps = centers[best], offsets[best], gaps[best], steps[best]
            for _ in range(count):
                if steps.max() > LAST_STEP:
                    self.climb(core, centers, offsets, gaps, steps)
        top = np.abs(gaps).argmax()
        return abs(gaps[top]), (centers + region.stretch(offsets))[top]

    def climb(self, core: Rows, centers: Array, offsets: Array, gaps: Array, steps: Array) -> None:
        """One step for each climber, in place. A step grows if it gains and is taken back if not."""
        queries = centers + self.region.stretch(offsets)
        slopes = np.nan_to_num(self.slopes(self.rows, queries) - self.slopes(core, queries), posinf=0, neginf=0)
        uphill = self.region.stretch(slopes, adjoint=True) * np.sign(gaps)[:, None]
        on_surface = np.linalg.norm(offsets, axis=1) > 1 - 1e-9
        uphill -= offsets * (np.maximum((uphill * offsets).sum(1), 0) * on_surface)[:, None]
        trials = offsets + steps[:, None] * unit(uphill)
        trials /= np.maximum(_lengths(trials), 1)
        found = self.gaps(core, centers + self.region.stretch(trials))
        gained = np.abs(found) > np.abs(gaps)
        offsets[gained], gaps[gained] = trials[gained], found[gained]
        steps[:] = np.where(gained, np.minimum(steps * 1.1, 1), steps / 3)


def _lengths(offsets: Array) -> Array:
    return np.linalg.norm(offsets, axis=1, keepdims=True)


def max_discrepancy(
    X: Any, y: Any, core: Any, *, loss: Loss, queries: Any = None, sample_weight: Any = None, seed: int = 0
) -> Worst:
    """The largest |full sum - coreset sum| that a search of the queries finds, over the total weight.

    The search shares no queries with the building of the coreset. It is exact for quadratic losses and
    listed queries; otherwise `value` is a lower bound. Time is linear in the rows.
    """
    return Adversary(X, y, loss=loss, queries=queries, sample_weight=sample_weight, seed=seed)(core)
