"""Compress files in a few passes, in flat memory: choose the rows, then fetch them while measuring their error."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from halver.harness.files.arrays import to_arrow
from halver.harness.files.comparison import Comparison, compare
from halver.harness.files.dropped import Dropped
from halver.harness.files.encoding import CHANGED, Arrays, batches, encode
from halver.harness.files.layout import Layout, Part
from halver.harness.files.pilot import Pilot, part_seed
from halver.harness.files.runners import Cluster, Local
from halver.harness.files.sources import naming
from halver.solvers import Coreset, Loss, Sketch, compress, settled


@dataclass(frozen=True, kw_only=True)
class Job:
    size: int
    loss: Loss
    method: str
    effort: str
    seed: int

    def with_baseline(self) -> list[dict]:
        """The options of the coreset that was asked for, and of a uniform sample to compare it with."""
        return [vars(self), vars(self) | {"method": "uniform"}]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The chosen rows in the files' order, and what was measured of them."""

    rows: pa.Table
    weights: np.ndarray
    layout: Layout
    loss: Loss
    rows_used: int
    dropped: Dropped
    figures: dict[str, Any]


@dataclass(frozen=True)
class _Choice:
    core: Coreset
    reference: Coreset  # all the rows if they fit in one batch, or else a larger coreset
    pool: Coreset  # all the rows too, or else a larger uniform sample
    counts: Sequence[int]  # rows used of each part


@dataclass(frozen=True)
class _Shard:
    """The coreset's and the baseline's sketches of consecutive parts, and the rows used of each part."""

    sketches: list[Sketch]
    counts: list[int]

    def __add__(self, other: "_Shard") -> "_Shard":
        from halver.harness.scaleout import merged

        return _Shard([*map(merged, self.sketches, other.sketches)], self.counts + other.counts)

    def choice(self) -> _Choice:
        ours, uniform = self.sketches
        _require_weight(ours.total_weight)
        return _Choice(ours.coreset(), ours.held(), uniform.held(), self.counts)


@dataclass(frozen=True)
class _Fetched:
    rows: list[pa.RecordBatch]
    sums: Any
    dropped: Dropped


def compress_files(layout: Layout, job: Job, runner: Local | Cluster, *, standardize: bool = False) -> Outcome:
    """The coreset of the files that `layout` describes, with its error measured on every row."""
    try:
        job.loss.query_width(layout.width, layout.class_count)
    except ValueError as error:
        raise ValueError(f"{error}. To tell one class from the rest, name it with --positive") from error
    if standardize or not job.loss.is_settled:
        layout, job = _piloted(layout, job, runner, standardize=standardize)
    if isinstance(runner, Cluster):
        choice = runner.merged(
            partial(_sketch_part, layout, job), layout.parts, operator.add, doing="compressing"
        ).choice()
    else:
        with runner.watching(layout.parts, doing="compressing") as parts:
            choice = _choose_here(layout, job, parts)
    comparison = compare(
        job.loss, choice.core, choice.reference, choice.pool, classes=layout.class_count, seed=job.seed
    )
    order = np.argsort(choice.core.indices)
    fetch = partial(
        _fetch, layout, comparison, np.cumsum([0, *choice.counts]), choice.core.indices[order], choice.core.X[order]
    )
    fetched = runner.map(fetch, layout.parts, doing="measuring")
    figures = comparison.figures(np.asarray(sum(part.sums for part in fetched)))
    if "loss_from_all_rows" in figures:
        figures["all_rows_is_estimate"] = len(choice.reference) < sum(choice.counts)
    tables = [pa.Table.from_batches([block]) for part in fetched for block in part.rows]
    return Outcome(
        rows=pa.concat_tables(tables, promote_options="permissive"),
        weights=choice.core.weights[order],
        layout=layout,
        loss=job.loss,
        rows_used=sum(choice.counts),
        dropped=sum((part.dropped for part in fetched), Dropped()),
        figures=figures,
    )


def _require_weight(total: float) -> None:
    if not total:
        raise ValueError("every row has a missing value or a weight of zero, so none is left")


def _piloted(layout: Layout, job: Job, runner: Local | Cluster, *, standardize: bool) -> tuple[Layout, Job]:
    pilots = runner.map(partial(_pilot_part, layout, job.seed), layout.parts, doing="sampling")
    pilot = reduce(operator.add, pilots)
    _require_weight(pilot.total)
    sample, weights = pilot.sample
    if standardize:
        numeric = np.repeat([name not in layout.levels for name in layout.features], layout.spans)
        center, scale = np.where(numeric, pilot.mean, 0.0), np.where(numeric, pilot.scale, 1.0)
        layout, sample = replace(layout, center=center, scale=scale), (sample - center) / scale
    return layout, replace(job, loss=settled(job.loss, sample, weights))


def _pilot_part(layout: Layout, seed: int, part: Part) -> Pilot:
    rng = np.random.default_rng(part_seed(seed, part.number))
    empty = Pilot.of(np.empty((0, layout.width)), None, rng)
    return sum((Pilot.of(block.X, block.weights, rng) for block in encode(layout, part)), empty)


def _batches(layout: Layout, parts: Sequence[Part], counts: list[int]) -> Iterator[Arrays]:
    """The parts' rows in batches. The number of rows used of each part is appended to `counts`."""

    def blocks() -> Iterator:
        for part in parts:
            counts.append(0)
            for block in encode(layout, part):
                counts[-1] += len(block.X)
                yield block

    return batches(layout, blocks())


def _choose_here(layout: Layout, job: Job, parts: Sequence[Part]) -> _Choice:
    counts: list[int] = []
    stream = _batches(layout, parts, counts)
    head = list(islice(stream, 2))
    if len(head) != 1:
        return _Shard(_sketches(job, chain((head.pop(0) for _ in range(len(head))), stream)), counts).choice()
    X, y, weights = head[0]
    whole = Coreset(np.arange(len(X)), weights, X, y)
    return _Choice(compress(X, y, sample_weight=weights, **vars(job)), whole, whole, counts)


def _sketch_part(layout: Layout, job: Job, part: Part) -> _Shard:
    counts: list[int] = []
    job = replace(job, seed=part_seed(job.seed, part.number))
    return _Shard(_sketches(job, _batches(layout, [part], counts)), counts)


def _sketches(job: Job, stream: Iterator[Arrays]) -> list[Sketch]:
    sketches = [Sketch(**options) for options in job.with_baseline()]
    for batch in stream:
        for sketch in sketches:
            sketch.update(*batch)
    return sketches


def _fetch(
    layout: Layout, comparison: Comparison, starts: np.ndarray, chosen: np.ndarray, X: np.ndarray, part: Part
) -> _Fetched:
    """A part's chosen rows with all their columns, and the exact sums that the comparison needs."""
    rows, dropped = [], Dropped()
    sums: Any = 0
    start = starts[part.number]
    for block in encode(layout, part, layout.parts[0].source.schema.names):
        here = slice(*np.searchsorted(chosen, [start, start + len(block.X)]))
        with naming(part.source.label):
            if not np.array_equal(block.X[chosen[here] - start], X[here]):
                raise ValueError(CHANGED)
            if here.stop > here.start:
                rows.append(block.original.take(to_arrow(chosen[here] - start)))
        sums += comparison.sums(block)
        start, dropped = start + len(block.X), dropped + block.dropped
    if start != starts[part.number + 1]:
        raise ValueError(f"{part.source.label}: {CHANGED}")
    return _Fetched(rows, sums, dropped)
