"""What a user passes, as checked arrays: the one place where a frame becomes a matrix."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ..numerics.arrays import Array
from . import checks
from .encoding import Encoding, is_worth_sparse
from .frames import Frame, kind_of, rows_at
from .rows import Coreset, Legend, Rows

NAMING_ROWS = 1000  # From this many rows, text that hardly ever repeats is taken for names or free text.
NAMING_SHARE = 0.9


class Reader(Protocol):
    """What a `Loss` says of the rows that it takes."""

    @property
    def target(self) -> str: ...

    @property
    def as_given(self) -> bool: ...

    @property
    def takes_sparse(self) -> bool: ...


class _Points:
    """Dense rows without a target."""

    target, as_given, takes_sparse = "none", False, False


POINTS = _Points()


@dataclass(frozen=True, eq=False)
class Input:
    """`X` is the matrix that a loss reads. If a `frame` was given, `encoding` made the one of the other."""

    X: Array
    y: Array | None
    weights: Array
    target: str
    frame: Frame | None = None
    encoding: Encoding | None = None
    as_given: bool = False

    @staticmethod
    def of(X: Any, y: Any, sample_weight: Any, loss: Reader = POINTS, encoding: Encoding | None = None) -> "Input":
        """`encoding` is that of a larger table, to which these rows belong."""
        checks.same_order(X=X, y=y, sample_weight=sample_weight)
        frame = X if isinstance(X, Frame) else Frame.of(X)
        if frame is not None:
            if encoding is None:
                encoding = Encoding.of(frame)
                _refuse_names(frame, encoding)
            X = _matrix(frame, encoding, loss)
        columns = checks.columns_of(X, y, sample_weight, loss.target, missing=loss.as_given)
        return Input(*columns, loss.target, frame, encoding, loss.as_given)

    def rows(self, classes: Array | None = None) -> Rows:
        rows = checks.as_rows(self.X, self.y, self.weights, self.target, classes)
        if not self.as_given:
            return rows
        if rows.classes and classes is None:
            classes = checks.classes_of(np.asarray(self.y)[self.weights > 0])
        if self.frame is None or self.encoding is None:
            return replace(rows, legend=Legend(classes))
        return replace(rows, legend=Legend(classes, self.frame[np.arange(0)], self.encoding.levels))

    def coreset(self, X: Any, y: Any, indices: Array, weights: Array) -> Coreset:
        """Some rows of the `X` and `y` that were given: of a frame or series as it is, and otherwise as checked."""

        def chosen(given: Any, checked: Array | None) -> Any:
            own = rows_at(given, indices)
            return np.asarray(checked[indices]) if own is None and checked is not None else own

        if sparse.issparse(X):
            return Coreset(indices, weights, X.tocsr()[indices], chosen(y, self.y))
        return Coreset(indices, weights, chosen(X, self.X), chosen(y, self.y))


def _matrix(frame: Frame, encoding: Encoding, loss: Reader) -> Array:
    if not frame.width:
        raise ValueError("X has no columns")
    if loss.as_given:
        return np.column_stack(encoding.codes(frame))
    is_sparse = loss.takes_sparse and is_worth_sparse(encoding.width, frame.width)
    most = checks.MAX_SPARSE_COLUMNS if is_sparse else checks.MAX_COLUMNS
    if encoding.width > most >= frame.width:
        widest = encoding.columns[int(np.argmax(encoding.spans))]
        raise ValueError(
            f"X has {encoding.width:,} columns once each level is one, over this loss's limit of {most:,}: "
            f"group the {max(encoding.spans):,} levels of {widest!r}, or drop it"
        )
    codes = encoding.codes(frame)
    for position, name in enumerate(encoding.columns):
        if loss.target == "none" and name in encoding.fills and (missing := np.isnan(codes[position])).any():
            raise ValueError(
                f"X has no number at row {missing.argmax()}, column {position} ({name!r}), and a loss without a target "
                "needs each row's place in space: fill it in, or drop the row"
            )
    return encoding.expand(codes, sparse=is_sparse)


def _refuse_names(frame: Frame, encoding: Encoding) -> None:
    """One level for each row would spend the whole coreset on a column that no model can learn from."""
    for name, levels in encoding.levels.items():
        is_text = kind_of(frame.table.column(frame.names.index(name)).type) == "text"
        if is_text and len(frame) >= NAMING_ROWS and len(levels) > NAMING_SHARE * len(frame):
            raise ValueError(
                f"column {name!r} is text with {len(levels):,} values in {len(frame):,} rows, such as {levels[0]!r}: "
                "drop it if it names the rows, convert it if it holds numbers, or else make it a category"
            )
