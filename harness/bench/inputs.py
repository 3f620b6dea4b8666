"""Time and extra memory for each kind of input, small and large, beside a fit to all rows."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression

from halver.harness.bench.report import Report
from halver.harness.bench.usage import HALVER, Timing, timed, timed_process
from halver.harness.bench.workloads import draw_mixed
from halver.solvers import Encoding, Logistic, Sketch, compress

TABLES = {"few levels": (3, 12, 20), "many levels": (20, 240, 500)}
"""The levels of each text column, beside five columns of numbers."""

DENSE_VALUES = 10**8
"""The largest matrix that is also timed as an array."""

BATCHES = 10

METHOD = """The logistic loss at size {size:,}, on all cores, compilation excluded: seconds, then peak memory in MB
beyond the input. The table has five columns of numbers and three of text, or 40 or 765 once encoded. A sketch gets
{batches} batches. Files go through `halver compress`, as a whole process and with its report. The fit is
scikit-learn's default logistic regression on all rows of the sparse matrix."""


def run(report: Report) -> None:
    lengths, size = ((300,), 16) if report.quick else ((10**4, 10**5, 10**6), 1000)
    rows = []
    for name, levels in list(TABLES.items())[: 1 if report.quick else None]:
        for n in lengths:
            for kind, timing in _timings(*draw_mixed(n, levels), size):
                rows.append({"table": name, "n": n, "input": kind, "seconds": timing.seconds, "mb": timing.megabytes})
    table = pd.DataFrame(rows)
    costs = table.assign(cost=[f"{row.seconds:.3g} s, {row.mb:,.0f} MB" for row in table.itertuples()])
    views = [
        (f"With {name}", own.pivot_table("cost", "input", "n", "first", sort=False).reset_index())
        for name, own in costs.groupby("table", sort=False)
    ]
    report.table("inputs", table, METHOD.format(size=size, batches=BATCHES), *views)


def _timings(frame: pd.DataFrame, y: np.ndarray, size: int) -> Iterator[tuple[str, Timing]]:
    matrix = Encoding.of(frame).matrix(frame, sparse=True)

    def offline(X: Any) -> Timing:
        return timed(partial(compress, X, y, size=size, loss=Logistic()))

    yield "a fit to all rows", timed(partial(LogisticRegression().fit, matrix, y))
    if np.prod(matrix.shape) <= DENSE_VALUES:
        yield "array", offline(matrix.toarray())
    yield "sparse matrix", offline(matrix)
    yield "pandas", offline(frame)
    yield "Arrow", offline(pa.Table.from_pandas(frame))
    if find_spec("polars"):
        import polars

        yield "Polars", offline(polars.from_pandas(frame))
    yield "sparse matrix, in a sketch", timed(partial(_sketched, matrix, y, size))
    yield "pandas, in a sketch", timed(partial(_sketched, frame, y, size))
    with TemporaryDirectory(prefix="halver-") as folder:
        frame.assign(label=y).to_csv(Path(folder, "CSV"), index=False)
        dump_svmlight_file(matrix, y, str(Path(folder, "LIBSVM")), zero_based=False)
        for name in ("CSV", "LIBSVM"):
            options = ["--loss", "logistic", "--target", "label", "--size", size, "--max-levels", 1000, "-o", "out.csv"]
            yield f"{name} file", timed_process([*HALVER, "compress", name, *options], cwd=Path(folder))


def _sketched(X: Any, y: np.ndarray, size: int) -> Any:
    sketch, step = Sketch(size=size, loss=Logistic()), len(y) // BATCHES
    for start in range(0, len(y), step):
        sketch.update(X[start : start + step], y[start : start + step])
    return sketch.coreset()
