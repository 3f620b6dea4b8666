"""LIBSVM text, in which a row is a label and then `index:value` for each feature that is not zero."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from halver.harness.files.reading.arrays import PACKED, packed, to_arrow, unpacked
from halver.harness.files.reading.source import BLOCK_VALUES, Packing, Source
from halver.harness.files.reading.text import open_text

ROW = re.compile(r"[-+]?[0-9.][-+0-9.,eE]*(\s+(qid|[0-9]+):[^\s:,;]+)+\s*(#.*)?")

MAX_FEATURES = 1_000_000
"""The solvers take no more columns than this."""

NAMED_FEATURES = 256
"""Up to this many, each feature is a column that options can name. More are packed into one, and stay sparse."""

WRITTEN_FEATURES = 5_000
"""Up to this many, packed features are written as a column each. Few programs would open a wider table."""

CHUNK_CHARACTERS = 1 << 22
"""Text parsed at once."""


@dataclass(frozen=True, kw_only=True)
class Libsvm(Source):
    """Its columns are `label`, `qid` if the rows have one, and `feature1` and so on, by the file's own indices.

    Many features are the one packed column `features` instead.
    """

    encoding: str
    indices: range  # of the features

    def read(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        for X, y, queries in _chunks(self.path, self.encoding):
            X.resize(len(y), self.indices.stop)
            step = max(len(y), 1) if self.packed else 1 + BLOCK_VALUES // self.indices.stop
            for start in range(0, len(y), step):
                rows = slice(start, start + step)
                columns = {"features": packed(X)} if self.packed else self._named(X[rows])
                columns |= {"label": to_arrow(y[rows]), "qid": to_arrow(queries[rows])}
                yield pa.record_batch([columns[name] for name in names], names)

    def for_writing(self, rows: pa.Table) -> pa.Table:
        if not self.packed:
            return rows
        X = unpacked(rows["features"].combine_chunks(), MAX_FEATURES + 1)
        X.resize(len(rows), max(self.indices.stop, X.indices.max(initial=0) + 1))  # Another file may be wider.
        columns = self._named(X) if X.shape[1] <= WRITTEN_FEATURES + 1 else {"features": pa.array(_as_text(X))}
        return pa.table({name: rows[name] for name in rows.column_names if name != "features"} | columns)

    def _named(self, X: Any) -> dict[str, pa.Array]:
        first = X.indices.min(initial=self.indices.start)
        return {f"feature{index}": to_arrow(values) for index, values in enumerate(X.T.toarray()) if index >= first}


def _as_text(X: Any) -> list[str]:
    entries = [f"{index}:{value!r}" for index, value in zip(X.indices.tolist(), X.data.tolist(), strict=True)]
    return [" ".join(entries[start:stop]) for start, stop in pairwise(X.indptr)]


def open_libsvm(path: Path, label: str, encoding: str) -> Libsvm:
    """The format has no header, so this reads the whole file to find its columns."""
    rows, queried, filled, first, last = 0, 0, 0, 1, 0
    for X, y, queries in _chunks(path, encoding):
        rows, queried, filled = rows + len(y), queried + len(queries), filled + X.nnz
        first, last = int(X.indices.min(initial=first)), int(X.indices.max(initial=last))
        if last > MAX_FEATURES:
            raise ValueError(f"it is LIBSVM text with the feature {last:,}, and the limit is {MAX_FEATURES:,} features")
    if queried not in (0, rows):
        raise ValueError("it is LIBSVM text in which only some rows have a qid")
    fields = [("label", pa.float64()), *([("qid", pa.int64())] if queried else [])]
    indices, is_packed = range(first, last + 1), last > NAMED_FEATURES
    fields += [("features", PACKED)] if is_packed else [(f"feature{index}", pa.float64()) for index in indices]
    return Libsvm(
        path=path,
        label=label,
        encoding=encoding,
        schema=pa.schema(fields),
        rows=rows,
        row_labels=frozenset({"qid"}),
        target="label",
        notes=("Read as LIBSVM text.",),
        packed={"features": Packing(last + 1, 1 + filled // rows)} if is_packed else {},
        indices=indices,
    )


def _chunks(path: Path, encoding: str) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
    """Sparse features, labels and query numbers of consecutive rows."""
    from sklearn.datasets import load_svmlight_file

    with open_text(path, encoding) as text:
        while lines := text.readlines(CHUNK_CHARACTERS):
            try:
                yield load_svmlight_file(io.BytesIO("\n".join(lines).encode()), zero_based=True, query_id=True)
            except (ValueError, OverflowError) as error:
                raise ValueError(f"it is not sound LIBSVM text with one label a row ({error})") from error
