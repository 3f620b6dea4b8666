"""LIBSVM text, in which a row is a label and then `index:value` for each feature that is not zero."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from halver.harness.files.reading.arrays import to_arrow
from halver.harness.files.reading.source import BLOCK_VALUES, Source
from halver.harness.files.reading.text import open_text

ROW = re.compile(r"[-+]?[0-9.][-+0-9.,eE]*(\s+(qid|[0-9]+):[^\s:,;]+)+\s*(#.*)?")

MAX_FEATURES = 5_000
"""The rows are made dense, and the solvers take no more columns than this."""

CHUNK_CHARACTERS = 1 << 22
"""Text parsed at once."""


@dataclass(frozen=True, kw_only=True)
class Libsvm(Source):
    """Its columns are `label`, `qid` if the rows have one, and `feature1` and so on, by the file's own indices."""

    encoding: str
    width: int  # one more than the greatest index

    def read(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        step = 1 + BLOCK_VALUES // self.width
        for X, y, queries in _chunks(self.path, self.encoding):
            X.resize(len(y), self.width)
            for start in range(0, len(y), step):
                rows = slice(start, start + step)
                columns = {f"feature{index}": values for index, values in enumerate(X[rows].T.toarray())}
                columns |= {"label": y[rows], "qid": queries[rows]}
                yield pa.record_batch([to_arrow(columns[name]) for name in names], names)


def open_libsvm(path: Path, label: str, encoding: str) -> Libsvm:
    """The format has no header, so this reads the whole file to find its columns."""
    rows, queried, first, last = 0, 0, 1, 0
    for X, y, queries in _chunks(path, encoding):
        rows, queried = rows + len(y), queried + len(queries)
        first, last = int(X.indices.min(initial=first)), int(X.indices.max(initial=last))
        if last > MAX_FEATURES:
            raise ValueError(f"it is LIBSVM text with the feature {last:,}, and the limit is {MAX_FEATURES:,} features")
    if queried not in (0, rows):
        raise ValueError("it is LIBSVM text in which only some rows have a qid")
    fields = [("label", pa.float64()), *([("qid", pa.int64())] if queried else [])]
    fields += [(f"feature{index}", pa.float64()) for index in range(first, last + 1)]
    return Libsvm(
        path=path,
        label=label,
        encoding=encoding,
        schema=pa.schema(fields),
        rows=rows,
        row_labels=frozenset({"qid"}),
        target="label",
        notes=("Read as LIBSVM text.",),
        width=last + 1,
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
