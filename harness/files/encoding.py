"""Turn blocks of a file into the arrays that the solvers take, naming the row and column of any bad cell."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from halver.harness.files import cells
from halver.harness.files.arrays import BLOCK_CELLS, keep_rows
from halver.harness.files.dropped import Dropped
from halver.harness.files.layout import Layout, Part, class_name, missing_levels
from halver.harness.files.sources import naming
from halver.solvers import MAX_VALUE

BATCH_CELLS = 1 << 23
"""Numbers handed to the solver at once: 64 MB. It is faster per row on large batches, and best with all the rows."""

CHANGED = "it changed while it was being read"

Arrays = tuple[np.ndarray, np.ndarray | None, np.ndarray]
"""Features, target and weights."""


@dataclass(frozen=True, kw_only=True)
class Encoded:
    """The usable rows of a block, as numbers and as they were."""

    X: np.ndarray
    y: np.ndarray | None
    weights: np.ndarray
    original: pa.RecordBatch
    dropped: Dropped


def encode(layout: Layout, part: Part, names: Sequence[str] | None = None) -> Iterator[Encoded]:
    """A part's rows, a few megabytes at a time. `names` are the columns to keep as they were, the used ones too."""
    step = 1 + BLOCK_CELLS // layout.width
    with naming(part.source.label):
        for row, block in part.blocks(names or layout.used):
            for start in range(0, len(block), step):
                yield _encode(layout, part.notation, block.slice(start, step), row + start)


def batches(layout: Layout, blocks: Iterable[Encoded]) -> Iterator[Arrays]:
    """The same rows in batches of a fixed size, so that the result does not depend on how the files were cut."""
    rows = 1 + BATCH_CELLS // layout.width
    batch: list = []
    filled = 0
    for block in blocks:
        arrays, start = (block.X, block.y, block.weights), 0
        while start < len(block.X):
            if not filled:
                batch = [None if a is None else np.empty((rows, *a.shape[1:]), a.dtype) for a in arrays]
            count = min(rows - filled, len(block.X) - start)
            for whole, piece in zip(batch, arrays, strict=True):
                if piece is not None:
                    whole[filled : filled + count] = piece[start : start + count]
            start, filled = start + count, (filled + count) % rows
            if not filled:
                yield tuple(batch)
    if filled:
        yield tuple(None if whole is None else whole[:filled] for whole in batch)  # type: ignore[misc]


def _encode(layout: Layout, notation: cells.Notation, block: pa.RecordBatch, first_row: int) -> Encoded:
    def place(row: int, name: str) -> str:
        return f"row {first_row + row + 1}, column {name!r}"

    values = {}
    usable = np.ones(len(block), bool)
    for name in layout.used:
        values[name], unreadable = _read(layout, notation, name, block[name])
        for row in unreadable[:1].tolist():
            raise ValueError(
                f"{place(row, name)}: {block[name][row].as_py()!r} is not a number. Correct it, give the file's "
                "decimal mark with --decimal, or pass the column to --text or --ignore"
            )
        finite = np.isfinite(values[name])
        for row in np.flatnonzero(finite & (np.abs(values[name]) >= MAX_VALUE))[:1].tolist():
            raise ValueError(f"{place(row, name)}: {values[name][row]:g} is too large; the limit is {MAX_VALUE:g}")
        usable &= finite
    if not layout.drop_missing and not usable.all():
        row = int(usable.argmin())
        name = next(name for name in layout.used if not np.isfinite(values[name][row]))
        raise ValueError(
            f"{place(row, name)}: the value is missing or not finite ({block[name][row].as_py()!r}). "
            "Drop such rows with --drop-missing, or pass the column to --ignore"
        )
    if layout.weights is not None:
        for row in np.flatnonzero(usable & (values[layout.weights] < 0))[:1].tolist():
            raise ValueError(f"{place(row, layout.weights)}: the weight {values[layout.weights][row]:g} is negative")
    dropped = _dropped(layout, values, usable) if layout.drop_missing else Dropped()
    if not usable.all():
        values = {name: column[usable] for name, column in values.items()}
    return Encoded(
        X=_features(layout, values, int(usable.sum())),
        y=None if layout.target is None else _target(layout, values[layout.target]),
        weights=np.ones(int(usable.sum())) if layout.weights is None else values[layout.weights],
        original=keep_rows(block, usable),
        dropped=dropped,
    )


def _dropped(layout: Layout, values: dict[str, np.ndarray], usable: np.ndarray) -> Dropped:
    def by_class(targets: np.ndarray) -> Counter[str]:
        if layout.classes is None:
            return Counter()
        counts = np.bincount(_codes(layout.classes, targets[np.isfinite(targets)]), minlength=len(layout.classes))
        return Counter(dict(zip(map(class_name, layout.classes), counts.tolist(), strict=True)))

    by_column = Counter({name: int((~np.isfinite(column)).sum()) for name, column in values.items()})
    targets = np.zeros(len(usable)) if layout.target is None else values[layout.target]
    return Dropped(int((~usable).sum()), by_column, by_class(targets[~usable]), by_class(targets))


def _read(layout: Layout, notation: cells.Notation, name: str, column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, or the positions of its levels, with NaN where missing; and the rows that are unreadable."""
    known = layout.classes if name == layout.target else layout.levels.get(name)
    if known is None or isinstance(known[0], float):
        return cells.numbers(column, notation)
    missing = missing_levels(name, target=layout.target, verbatim=layout.verbatim)
    positions = {level: position for position, level in enumerate(known)}
    found, codes = cells.levels(column)
    if any(level not in positions and level.lower() not in missing for level in found):
        raise ValueError(CHANGED)
    return np.array([positions.get(level, np.nan) for level in found], float)[codes], np.empty(0, int)


def _features(layout: Layout, values: dict[str, np.ndarray], rows: int) -> np.ndarray:
    transposed, start = np.zeros((layout.width, rows)), 0
    for name, span in zip(layout.features, layout.spans, strict=True):
        if name in layout.levels:
            transposed[start + values[name].astype(int), np.arange(rows)] = 1
        else:
            transposed[start] = values[name]
        start += span
    return transposed.T if layout.center is None else (transposed.T - layout.center) / layout.scale


def _target(layout: Layout, values: np.ndarray) -> np.ndarray:
    if layout.classes is None:
        return values
    codes = _codes(layout.classes, values)
    return codes if layout.positive is None else (codes == layout.positive).astype(int)


def _codes(classes: tuple, values: np.ndarray) -> np.ndarray:
    return np.searchsorted(classes, values) if isinstance(classes[0], float) else values.astype(int)
