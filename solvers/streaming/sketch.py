"""A coreset of a stream, in memory logarithmic in its length."""

from dataclasses import asdict, dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from ..chain.method import Chain
from ..chain.request import Request
from ..data import checks
from ..data.rows import Coreset, Rows
from ..losses.base import Loss
from ..numerics.arrays import Array
from ..numerics.parallel import serial_blas
from . import storage
from .buffer import Batch, Buffer, joined
from .forms import FORMS, Rule, kept_rows, rule


@dataclass(frozen=True)
class StreamShape:
    """What every batch of one stream must share."""

    width: int
    labels: str
    columns: list[str] | None

    def joined(self, other: "StreamShape", what: str) -> "StreamShape":
        if other.width != self.width:
            raise ValueError(f"{what} has {other.width} columns, but the sketch has {self.width}")
        if other.labels != self.labels:
            raise ValueError(f"{what} comes with {other.labels} for y, but the sketch has {self.labels}")
        if self.columns and other.columns and other.columns != self.columns:
            raise ValueError(f"{what} has the columns {other.columns}, but the sketch has {self.columns}")
        return self if self.columns else other


class Sketch:
    """A chain of buffers. A full one is compacted, and the rows kept go to the next.

    With form="chain", `method` compacts a buffer down to 4 times the size, for queries that follow all
    rows seen so far. The forms "deterministic" and "randomised" are Karnin and Liberty's: their buffers
    are halved by the greedy rule, and `method` makes only the last cut, in `coreset`.

    `buffer` is the most rows that any buffer holds: fewer save memory and cost time.
    `classes` lists the labels in advance. Only multi-class queries that you give yourself need it.
    """

    def __init__(
        self,
        *,
        size: int,
        loss: Loss,
        method: str | Chain = "hybrid",
        queries: Any = None,
        effort: str = "normal",
        form: str = "chain",
        buffer: int | None = None,
        classes: Any = None,
        seed: int = 0,
    ) -> None:
        checks.one_of("form", form, FORMS)
        self._request, self._form = Request.of(size, loss, method, queries, effort, seed), form
        self._buffer = None if buffer is None else checks.whole("buffer", buffer, 2 * kept_rows(size))
        self._declared = None if classes is None else checks.classes_of(checks.labels(classes))
        self._classes = self._declared
        self._layout: StreamShape | None = None
        self._levels: list[Buffer] = []
        self._seen = 0

    @property
    def rows_seen(self) -> int:
        return self._seen

    @property
    def rows_held(self) -> int:
        return sum(level.count for level in self._levels)

    @property
    def total_weight(self) -> float:
        return float(sum(batch.weights.sum() for level in self._levels for batch in level.batches))

    def update(self, X: Any, y: Any = None, sample_weight: Any = None) -> None:
        """Add rows. If they are refused, the sketch is as it was."""
        names = [str(name) for name in X.columns] if hasattr(X, "columns") else None
        X, y, weights = checks.columns_of(X, y, sample_weight, self._request.loss.target)
        if not len(X):
            return
        if y is not None and y.dtype.kind == "O":
            y = checks.labels(y)
        kind = "nothing" if y is None else "text" if y.dtype.kind in "US" else "numbers"
        layout = StreamShape(X.shape[1], kind if y is None or y.ndim == 1 else f"rows of shape {y.shape[1:]}", names)
        batch = Batch(X, y, weights, np.arange(self._seen, self._seen + len(X)))
        # A batch that is compacted at once needs no copy.
        if len(X) < self._rule(0, 1).capacity or not weights.all():
            batch = batch.take(np.flatnonzero(weights))
        self._absorb([(batch,)], len(X), layout, batch.y, "X")

    def merge(self, other: "Sketch") -> None:
        """Add all that `other` has seen, as if its rows came after these. `other` is unchanged."""
        if not isinstance(other, Sketch):
            raise ValueError(f"other must be a Sketch, got {type(other).__name__}")
        mine, theirs = self._options(), other._options()
        for name in ("loss", "queries", "size", "method", "form", "classes"):
            if mine[name] != theirs[name]:
                raise ValueError(
                    f"cannot merge sketches that differ in {name}: {mine[name]!s:.200} and {theirs[name]!s:.200}"
                )
        if other._layout is not None:
            arrivals = [tuple(batch.later(self._seen) for batch in level.batches) for level in other._levels]
            self._absorb(arrivals, other._seen, other._layout, other._classes, "the other sketch")

    def _absorb(
        self, arrivals: list[tuple[Batch, ...]], count: int, layout: StreamShape, y: Array | None, what: str
    ) -> None:
        """Add batches to each level and compact the full ones. Nothing changes until all of it has worked."""
        layout = layout if self._layout is None else self._layout.joined(layout, what)
        classes = self._classes_with(y, layout.width)
        levels = self._levels + [Buffer()] * (len(arrivals) - len(self._levels))
        for height, batches in enumerate(arrivals):
            levels[height] = levels[height].plus(*batches)
        height = 0
        while height < len(levels):
            step = self._rule(height, len(levels))
            if levels[height].count >= step.capacity:
                full = joined(levels[height].batches)
                levels[height] = Buffer()
                if step.kept is None and len(full) % 2:  # The odd row out waits for the next halving.
                    levels[height] = Buffer().plus(full.take(np.arange(len(full) - 1, len(full))))
                    full = full.take(np.arange(len(full) - 1))
                request = replace(
                    self._request, size=step.kept or len(full) // 2, chain=step.chain, effort="low", final=False
                )
                kept = self._compacted(request, full, levels, classes, [self._seen + count, height])
                levels += [Buffer()] * (height + 2 - len(levels))
                levels[height + 1] = levels[height + 1].plus(kept)
            height += 1
        self._levels, self._layout, self._classes, self._seen = levels, layout, classes, self._seen + count

    def _rule(self, height: int, levels: int) -> Rule:
        return rule(self._form, self._request.chain, self._request.size, self._buffer, height, levels)

    def _classes_with(self, y: Array | None, width: int) -> Array | None:
        known = self._classes
        if y is None or self._request.loss.target != "class" or not len(y):
            return known
        new = set(checks.classes_of(y).tolist()) - set(() if known is None else known.tolist())
        if new and self._declared is not None:
            raise ValueError(f"y has the label {min(new)!r}, which is not among classes={self._declared.tolist()}")
        if new:
            known = checks.classes_of(y if known is None else np.concatenate([known, np.unique(y)]))
            self._request.loss.query_width(width, len(known))  # Refuses more classes than the loss takes.
        return known

    def _compacted(
        self, request: Request, batch: Batch, others: list[Buffer], classes: Array | None, key: list[int]
    ) -> Batch:
        def rows_of(some: Batch) -> Rows:
            return checks.as_rows(some.X, some.y, some.weights, request.loss.target, classes)

        rest = [part for level in others for part in level.batches]
        with serial_blas():
            context = rows_of(joined([*rest, batch])) if rest else None
            return batch.take(*request.run(rows_of(batch), np.random.default_rng([request.seed, *key]), context))

    def _held(self) -> Batch:
        batches = [batch for level in self._levels for batch in level.batches]
        if not batches:
            raise ValueError("the sketch has no rows of non-zero weight yet: call update first")
        everything = joined(batches)
        return everything.take(np.argsort(everything.positions))

    def held(self) -> Coreset:
        """Every row in the buffers: a larger, more accurate coreset."""
        batch = self._held()
        return Coreset(batch.positions, batch.weights, batch.X, batch.y)

    def coreset(self) -> Coreset:
        """A coreset of all rows so far; `indices` are positions in the stream. The sketch is unchanged."""
        batch = self._compacted(self._request, self._held(), [], self._classes, [self._seen])
        return Coreset(batch.positions, batch.weights, batch.X, batch.y)

    def _options(self) -> dict[str, Any]:
        request = self._request
        options = {"size": request.size, "loss": request.loss, "method": request.chain, "queries": request.queries}
        options |= {
            "effort": request.effort,
            "form": self._form,
            "buffer": self._buffer,
            "classes": self._declared,
            "seed": request.seed,
        }
        return {name: storage.described(value) for name, value in options.items()}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sketch to exactly `path`, whole or not at all."""
        header = {"options": self._options(), "seen": self._seen, "layout": self._layout and asdict(self._layout)}
        storage.write(path, header, self._levels)

    @classmethod
    def load(cls, path: str | PathLike[str], *, loss: Loss | None = None, method: Chain | None = None) -> "Sketch":
        """Read a saved sketch. A file never names code to run: pass a `loss` or `method` of your own again."""
        with storage.reading(path) as (header, levels):
            given = {"loss": loss, "method": method}
            sketch = cls(
                **{name: storage.built(name, tree, given.get(name)) for name, tree in header["options"].items()}
            )
            sketch._levels, sketch._seen = levels, checks.whole("seen", header["seen"], 0)
            if header["layout"] is not None:
                sketch._layout = StreamShape(**header["layout"])
            if sketch.rows_held:
                held = sketch._held()
                checks.columns_of(held.X, held.y, held.weights, sketch._request.loss.target)
                sketch._classes = sketch._classes_with(held.y, held.X.shape[1])
        return sketch
