"""A coreset of a stream, in memory logarithmic in its length."""

import threading
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from ..chain.method import Chain
from ..chain.request import Request
from ..data import checks
from ..data.encoding import Encoding
from ..data.frames import Frame
from ..data.inputs import Input
from ..data.rows import Coreset, Rows
from ..losses.base import Loss
from ..numerics.arrays import Array
from ..numerics.parallel import serial_blas
from ..queries import Ball
from . import storage
from .buffer import Batch, Buffer, common_blank, joined
from .contents import Contents, StreamShape
from .forms import FORMS, Rule, kept_rows, rule


class Sketch:
    """A chain of buffers. A full one is compacted, and the rows kept go to the next.

    With form="chain", `method` compacts a buffer down to 4 times the size, for queries that follow all
    rows seen so far. The forms "deterministic" and "randomised" are Karnin and Liberty's: their buffers
    are halved by the greedy rule, and `method` makes only the last cut, in `coreset`.

    `buffer` is the most rows that any buffer holds: fewer save memory and cost time.
    `classes` lists the labels in advance. Only multi-class queries that you give yourself need it.
    Threads may share a sketch: their updates take turns.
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
        self._contents = Contents(classes=self._declared)
        self._rules: dict[tuple[int, int], Rule] = {}  # By height and count of levels: each update asks for them.
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @property
    def rows_seen(self) -> int:
        return self._contents.seen

    @property
    def rows_held(self) -> int:
        return sum(level.count for level in self._contents.levels)

    @property
    def total_weight(self) -> float:
        return self._contents.total_weight

    def update(self, X: Any, y: Any = None, sample_weight: Any = None) -> None:
        """Add rows. If they are refused, the sketch is as it was."""
        names, loss = checks.column_names(X), self._request.loss
        given = Input.of(X, y, sample_weight, loss)
        X, y, weights = given.X, given.y, given.weights
        if not len(weights):
            return
        if y is not None and y.dtype.kind == "O":
            y = checks.labels(y)
        if (loss.target == "number" or not isinstance(X, np.ndarray)) and weights.any():
            loss.check(given.rows(), None)  # A compaction would refuse these rows too late.
        batch = Batch(X if given.frame is None else self._to_hold(given), y, weights, np.arange(len(weights)))
        # A batch that is compacted at once needs no copy.
        if len(batch) < self._rule(0, 1).capacity or not weights.all():
            batch = batch.take(np.flatnonzero(weights))
        level = Buffer((batch,), len(batch))
        self._absorb(Contents((level,), len(weights), StreamShape.of(batch, names), batch.y, batch), "X")

    def _to_hold(self, given: Input) -> Frame:
        """A frame is held as it is, and encoded anew for each compaction, since later rows may bring new levels."""
        from .stacking import for_stacking

        assert given.frame is not None and given.encoding is not None
        queries = self._request.queries
        has_coordinates = isinstance(queries.center if isinstance(queries, Ball) else queries, np.ndarray)
        if has_coordinates and (name := next(iter({**given.encoding.levels, **given.encoding.fills}), None)):
            raise ValueError(
                f"queries with coordinates need fixed columns, but those of {name!r} depend on the rows to come: "
                "feed the sketch with the matrices of one Encoding"
            )
        return for_stacking(given.frame)

    def merge(self, other: "Sketch") -> None:
        """Add all that `other` has seen, as if its rows came after these. `other` is unchanged."""
        if not isinstance(other, Sketch):
            raise ValueError(f"other must be a Sketch, got {type(other).__name__}")
        mine, theirs, contents = self._options(), other._options(), other._contents
        for name in ("loss", "queries", "size", "method", "form", "classes"):
            if mine[name] != theirs[name]:
                raise ValueError(
                    f"cannot merge sketches that differ in {name}: {mine[name]!s:.200} and {theirs[name]!s:.200}"
                )
        if not storage.alike(self._loss_values(contents), other._loss_values(contents)):
            raise ValueError("cannot merge sketches that differ in loss: their losses give different values")
        if contents.shape is not None:
            self._absorb(contents, "the other sketch")

    def _absorb(self, new: Contents, what: str) -> None:
        """Add the rows of each level, and compact the full ones. Nothing changes until all of it has worked."""
        assert new.shape is not None
        with self._lock:
            old = self._contents
            shape = new.shape if old.shape is None else old.shape.joined(new.shape, what)
            blank = common_blank(old.blank, new.blank)
            classes, seen = self._classes_with(new.classes, shape.width), old.seen + new.seen
            levels = [*old.levels, *[Buffer()] * (len(new.levels) - len(old.levels))]
            for height, level in enumerate(new.levels):
                levels[height] = levels[height].plus(*(batch.later(old.seen) for batch in level.batches))
            height = 0
            while height < len(levels):
                if levels[height].count >= self._rule(height, len(levels)).capacity:
                    self._compact(levels, height, classes, seen)
                height += 1
            self._contents = Contents(tuple(levels), seen, shape, classes, blank)

    def _compact(self, levels: list[Buffer], height: int, classes: Array | None, seen: int) -> None:
        """Empty one level into the next, in place."""
        step, full = self._rule(height, len(levels)), joined(levels[height].batches)
        levels[height] = Buffer()
        if step.kept is None and len(full) % 2:  # The odd row out waits for the next halving.
            levels[height] = Buffer().plus(full.take(np.arange(len(full) - 1, len(full))))
            full = full.take(np.arange(len(full) - 1))
        request = replace(self._request, size=step.kept or len(full) // 2, chain=step.chain, effort="low", final=False)
        kept = self._compacted(request, full, levels, classes, [seen, height])
        if height + 1 == len(levels):
            levels.append(Buffer())
        levels[height + 1] = levels[height + 1].plus(kept)

    def _rule(self, height: int, levels: int) -> Rule:
        if (height, levels) not in self._rules:
            request = self._request
            kept = max(kept_rows(request.size), request.loss.stream_rows(request.size))
            if self._buffer is not None:
                kept = min(kept, self._buffer // 2)
            self._rules[height, levels] = rule(self._form, request.chain, kept, self._buffer, height, levels)
        return self._rules[height, levels]

    def _classes_with(self, y: Array | None, width: int) -> Array | None:
        known = self._contents.classes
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
        rest = [part for level in others for part in level.batches]
        with serial_blas():
            rows = context = self._rows_of(joined([*rest, batch]), classes)
            if rest:
                rows = context.block(slice(len(context) - len(batch), None))
            chosen = request.run(rows, np.random.default_rng([request.seed, *key]), context if rest else None)
            return batch.take(*chosen)

    def _rows_of(self, batch: Batch, classes: Array | None) -> Rows:
        return self._input_of(batch).rows(classes)

    def _input_of(self, batch: Batch, *, check: bool = False) -> Input:
        loss, encoding = self._request.loss, Encoding.of(batch.X) if isinstance(batch.X, Frame) else None
        if check or isinstance(batch.X, Frame):
            return Input.of(batch.X, batch.y, batch.weights, loss, encoding)
        return Input(batch.X, batch.y, batch.weights, loss.target, as_given=loss.as_given)

    def held(self) -> Coreset:
        """Every row in the buffers: a larger, more accurate coreset."""
        return self._contents.rows().coreset()

    def coreset(self) -> Coreset:
        """A coreset of all rows so far; `indices` are positions in the stream. The sketch is unchanged."""
        contents = self._contents
        return self._compacted(self._request, contents.rows(), [], contents.classes, [contents.seen]).coreset()

    def _loss_values(self, contents: Contents) -> Array | None:
        """What tells a user's own loss from another of the same name, if there are rows to try it on."""
        loss = self._request.loss
        if storage.is_built_in(loss) or not contents.total_weight:
            return None
        rows = self._rows_of(contents.rows(), None)
        return storage.fingerprint(loss.settled(rows), rows)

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
        contents = self._contents
        storage.write(path, self._options(), contents, self._loss_values(contents))

    @classmethod
    def load(cls, path: str | PathLike[str], *, loss: Loss | None = None, method: Chain | None = None) -> "Sketch":
        """Read a saved sketch. A file never names code to run: pass a `loss` or `method` of your own again."""
        with storage.reading(path) as (options, contents, values):
            given = {"loss": loss, "method": method}
            sketch = cls(**{name: storage.built(name, tree, given.get(name)) for name, tree in options.items()})
            classes = sketch._declared
            if contents.total_weight:
                held = contents.rows()
                sketch._input_of(held, check=True)
                classes = sketch._classes_with(held.y, held.X.shape[1])
                contents = replace(contents, blank=held.take(np.arange(0)))
            sketch._contents = replace(contents, classes=classes)
        if not storage.alike(values, sketch._loss_values(sketch._contents)):
            raise ValueError("loss differs from the one that the sketch was saved with: it gives other values")
        return sketch
