"""Compress a table in a few passes, in flat memory: choose the rows, then fetch them while measuring them."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from halver.harness.cluster.profile import Profile
from halver.harness.cluster.sketching import Sketched, part_seed
from halver.harness.compressing.comparison import Comparison, compare
from halver.harness.compressing.passes import ClusterPasses, LocalPasses
from halver.harness.files.encoding.dropped import Dropped
from halver.harness.files.encoding.encoder import CHANGED, Encoder
from halver.harness.files.encoding.table import Part
from halver.harness.files.reading.arrays import to_arrow
from halver.solvers import MAX_COLUMNS, Coreset, Loss, compress, settled

BATCH_VALUES = 1 << 23
"""Numbers handed to the solver at once: 64 MB. It is faster per row on large batches, and best with all the rows."""

NO_ROWS = "every row has a missing value or a weight of zero, so none is left"


@dataclass(frozen=True, kw_only=True)
class Job:
    encoder: Encoder
    size: int
    loss: Loss
    method: str
    effort: str
    seed: int

    @property
    def options(self) -> list[dict[str, Any]]:
        """Those of the coreset that was asked for, and of a uniform sample to compare it with."""
        shared = {"size": self.size, "loss": self.loss, "effort": self.effort}
        return [shared | {"method": self.method}, shared | {"method": "uniform"}]


@dataclass(frozen=True)
class Compressed:
    """The chosen rows in the files' order, and what was measured of them."""

    job: Job  # with what the data decided filled in
    rows: pa.Table
    weights: np.ndarray
    rows_used: int
    dropped: Dropped
    figures: dict[str, Any]


@dataclass(frozen=True)
class _Choice:
    core: Coreset
    reference: Coreset  # all the rows if they fit in one batch, or else a larger coreset
    pool: Coreset  # all the rows too, or else a larger uniform sample
    counts: Sequence[int]  # rows used of each part


def compress_parts(
    parts: Sequence[Part], job: Job, passes: LocalPasses | ClusterPasses, *, standardize: bool
) -> Compressed:
    try:
        job.loss.query_width(job.encoder.width, job.encoder.class_count)
    except ValueError as error:
        raise ValueError(f"{error}. To tell one class from the rest, name it with --positive") from error
    if job.encoder.width > MAX_COLUMNS and not job.encoder.is_sparse:
        raise ValueError(
            f"there are {job.encoder.width:,} features; over {MAX_COLUMNS:,} need a linear model, and must be mostly 0"
        )
    if standardize or not job.loss.is_settled:
        profiles = passes.map(partial(_profile_part, job), parts, doing="sampling")
        job = _settled(job, reduce(operator.add, profiles), standardize=standardize)
    if isinstance(passes, ClusterPasses):
        choice = _choose_from(passes.sum(partial(_sketch_part, job), parts, doing="compressing"))
    else:
        with passes.watching(parts, doing="compressing") as watched:
            choice = _choose_here(job, watched)
    core, reference, starts = choice.core, choice.reference, np.cumsum([0, *choice.counts])
    comparison = compare(job.loss, core, reference, choice.pool, classes=job.encoder.class_count, seed=job.seed)
    fetch = partial(_fetch, job.encoder, parts[0].source.schema.names, core, starts, comparison)
    blocks, sums, dropped = zip(*passes.map(fetch, parts, doing="measuring"), strict=True)
    figures = comparison.figures(np.asarray(sum(sums)))
    if "loss_from_all_rows" in figures:
        is_sketched = len(reference) < sum(choice.counts)
        figures["all_rows_is_estimate"] = is_sketched or figures.get("all_rows_is_estimate", False)
    rows = pa.concat_tables((pa.Table.from_batches([block]) for block in chain(*blocks)), promote_options="permissive")
    return Compressed(job, rows, core.weights, sum(choice.counts), sum(dropped, Dropped()), figures)


def _profile_part(job: Job, part: Part) -> Profile:
    rng = np.random.default_rng(part_seed(job.seed, part.number))
    blank = sparse.csr_array if job.encoder.is_sparse else np.empty
    empty = Profile.of(blank((0, job.encoder.width)), np.empty(0), rng)
    return sum((Profile.of(block.X, block.weights, rng) for block in part.encoded(job.encoder)), empty)


def _settled(job: Job, profile: Profile, *, standardize: bool) -> Job:
    """The job with the columns' scaling and the loss's bandwidth, which all parts must share."""
    if not profile.total:
        raise ValueError(NO_ROWS)
    encoder, (sample, weights) = job.encoder, profile.sample
    center, scale = np.zeros(encoder.width), np.ones(encoder.width)
    if standardize:
        is_text = np.concatenate([[column.is_text] * column.width for column in encoder.features])
        center, scale = np.where(is_text, 0.0, profile.mean), np.where(is_text, 1.0, profile.scale)
        encoder = replace(encoder, scaling=(center, scale))
    loss = job.loss if job.loss.is_settled else settled(job.loss, (sample - center) / scale, weights)
    return replace(job, encoder=encoder, loss=loss)


def _batches(encoder: Encoder, parts: Iterable[Part], counts: list[int]) -> Iterator[tuple]:
    """X, y and weights in batches of a fixed size, so that the result does not depend on how the files were cut.

    The number of rows used of each part is appended to `counts`.
    """
    size, filled = 1 + BATCH_VALUES // encoder.row_values, 0
    pieces: list[tuple] = []
    for part in parts:
        counts.append(0)
        for block in part.encoded(encoder):
            counts[-1] += len(block.y)
            start = 0
            while start < len(block.y):
                stop = min(start + size - filled, len(block.y))
                pieces.append((block.X[start:stop], block.y[start:stop], block.weights[start:stop]))
                start, filled = stop, (filled + stop - start) % size
                if not filled:
                    yield _emptied(pieces)
    if pieces:
        yield _emptied(pieces)


def _emptied(pieces: list[tuple]) -> tuple:
    """The pieces as one batch. The list lets go of them."""
    X, *others = zip(*pieces, strict=True)
    pieces.clear()
    y, weights = map(np.concatenate, others)
    if sparse.issparse(X[0]):
        return sparse.vstack(X, "csr"), y, weights
    return np.concatenate(X, out=np.empty((len(y), X[0].shape[1]))), y, weights


def _choose_here(job: Job, parts: Sequence[Part]) -> _Choice:
    """One batch is compressed at once. More go through a sketch."""
    counts: list[int] = []
    batches = _batches(job.encoder, parts, counts)
    head = list(islice(batches, 2))
    if len(head) == 1:
        X, y, weights = head[0]
        whole = Coreset(np.arange(len(y)), weights, X, y)
        return _Choice(compress(X, y, sample_weight=weights, seed=job.seed, **job.options[0]), whole, whole, counts)
    released = (head.pop(0) for _ in range(len(head)))  # The list must not keep two batches in memory.
    sketched = Sketched.of(chain(released, batches), job.options, seed=job.seed)
    return _choose_from(replace(sketched, counts=counts))


def _sketch_part(job: Job, part: Part) -> Sketched:
    return Sketched.of(_batches(job.encoder, [part], []), job.options, seed=part_seed(job.seed, part.number))


def _choose_from(sketched: Sketched) -> _Choice:
    ours, uniform = sketched.sketches
    if not ours.total_weight:
        raise ValueError(NO_ROWS)
    return _Choice(ours.coreset(), ours.held(), uniform.held(), sketched.counts)


def _are_same(first: Any, second: Any) -> bool:
    return not (first != second).sum() if sparse.issparse(first) else np.array_equal(first, second, equal_nan=True)


def _fetch(
    encoder: Encoder, names: list[str], core: Coreset, starts: np.ndarray, comparison: Comparison, part: Part
) -> tuple[list[pa.RecordBatch], Any, Dropped]:
    """A part's chosen rows with all their columns, its share of the comparison's sums, and the rows that it drops."""
    rows, dropped, start = [], Dropped(), starts[part.number]
    sums: Any = 0
    for block in part.encoded(encoder, names):
        here = slice(*np.searchsorted(core.indices, [start, start + len(block.y)]))
        chosen = core.indices[here] - start
        if not _are_same(block.X[chosen], core.X[here]):
            raise ValueError(f"{part.source.label}: {CHANGED}")
        if len(chosen):
            rows.append(block.original.take(to_arrow(chosen)))
        sums += comparison.sums(block)
        start, dropped = start + len(block.y), dropped + block.dropped
    if start != starts[part.number + 1]:
        raise ValueError(f"{part.source.label}: {CHANGED}")
    return rows, sums, dropped
