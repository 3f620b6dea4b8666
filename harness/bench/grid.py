"""Time and extra memory of every loss and operation, moving one axis at a time from a middling problem."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import csv
from tqdm import tqdm

from halver.harness.bench.report import Report
from halver.harness.bench.usage import HALVER, MEGABYTE, Timing, timed, timed_process
from halver.harness.bench.workloads import WORKLOADS, Workload, as_table, draw
from halver.harness.figures.style import logarithmic, panels, styles
from halver.harness.methods import feed
from halver.solvers import PRESETS, Coreset, Sketch, compress, max_discrepancy, settled

REPEAT_SECONDS = 0.3
"""Only cases quicker than this are repeated, or the grid would take three times as long."""

ONE_OF_A_KIND = ("logistic", "least squares", "k-means", "Gaussian")
"""The far end of each axis takes most of the time, so only these losses go there unless asked."""

METHOD = """Seconds, compilation excluded, on all cores, then peak memory in MB beyond the input (for the command line,
the whole process's time and peak). Rows are unequal clusters with Student's t tails. Unless a table varies it, the
method is hybrid, n = {n:,}, d = {d} and size = {size}. Blanks are timed only with `--full`."""


@dataclass(frozen=True, kw_only=True)
class Case:
    """One column of a table: every loss is timed on it."""

    axis: str
    value: object
    n: int
    d: int
    size: int
    method: str = "hybrid"
    operation: str = "compress"
    batch: int = 0

    @property
    def extreme(self) -> bool:
        return self.n >= 10**7 or self.d >= 784 or self.size >= 50_000


def cases(*, quick: bool) -> Iterator[Case]:
    """The middling problem comes first."""
    n, d, size = (1000, 3, 16) if quick else (100_000, 10, 512)
    middle = Case(axis="method", value="hybrid", n=n, d=d, size=size)
    yield middle
    yield from (replace(middle, value=name, method=name) for name in PRESETS if name != "hybrid")
    for rows in (300, 1000) if quick else (10**3, 10**4, 10**5, 10**6, 10**7):
        yield replace(middle, axis="n", value=rows, n=rows)
    rows = n // 5
    for width in (2, 5) if quick else (2, 10, 50, 200, 784):
        yield replace(middle, axis=f"d (n = {rows:,})", value=width, n=rows, d=width)
    rows = 5 * n
    for kept in (16, 32) if quick else (16, 512, 4096, 50_000):
        yield replace(middle, axis=f"size (n = {rows:,})", value=kept, n=rows, size=kept)
    for batch, rows in ((1, n // 5), (100, n), (n, 5 * n)):
        label = f"{rows:,} rows by {batch:,}"
        yield replace(
            middle, axis="batch (Sketch.update, then coreset)", value=label, n=rows, operation="update", batch=batch
        )
    for operation in ("merge, then coreset", "max_discrepancy", "halver compress"):
        yield replace(middle, axis="operation", value=operation, operation=operation)


def run(report: Report) -> None:
    every = list(cases(quick=report.quick))
    names = ["logistic", "Gaussian"] if report.quick else list(WORKLOADS)
    rows = []
    with tqdm(total=len(every) * len(names), unit="case", leave=False, disable=None) as bar:
        for (n, d), same_rows in groupby(every, lambda case: (case.n, case.d)):
            sample = draw(n, d)
            for case in same_rows:
                for name in names:
                    bar.update()
                    if case.extreme and not report.full and name not in ONE_OF_A_KIND:
                        continue
                    bar.set_description(f"{name}, {case.axis}: {case.value}")
                    timing = _measure(case, WORKLOADS[name], *WORKLOADS[name].arrays(sample))
                    figures = {"seconds": timing.seconds, "extra_mb": timing.megabytes}
                    rows.append({"loss": name, **asdict(case), "input_mb": sample.X.nbytes / MEGABYTE, **figures})
    table = pd.DataFrame(rows)
    _draw(table, report.folder / "grid")
    report.table("grid", table, METHOD.format(**asdict(every[0])), *_views(table))


def _measure(case: Case, workload: Workload, X: np.ndarray, y: np.ndarray | None) -> Timing:
    if case.operation == "halver compress":
        return _command(case, workload, X, y)
    loss = workload.loss if case.operation == "compress" else settled(workload.loss, X)
    options: dict[str, Any] = {"size": case.size, "loss": loss, "method": case.method}
    if case.operation == "update":
        return timed(lambda: _streamed(X, y, case.batch, options).coreset(), within=REPEAT_SECONDS)
    if case.operation == "merge, then coreset":
        halves = [slice(None, len(X) // 2), slice(len(X) // 2, None)]
        left, right = (_streamed(X[half], None if y is None else y[half], len(X), options) for half in halves)
        return timed(lambda: _merged_coreset(left, right), within=REPEAT_SECONDS)
    if case.operation == "max_discrepancy":
        core = compress(X, y, **options)
        return timed(lambda: max_discrepancy(X, y, core, loss=loss), within=REPEAT_SECONDS)
    return timed(lambda: compress(X, y, **options), within=REPEAT_SECONDS)


def _streamed(X: np.ndarray, y: np.ndarray | None, batch: int, options: dict[str, Any]) -> Sketch:
    sketch = Sketch(**options)
    feed(sketch, X, y, batch)
    return sketch


def _merged_coreset(left: Sketch, right: Sketch) -> Coreset:
    both = deepcopy(left)
    both.merge(right)
    return both.coreset()


def _command(case: Case, workload: Workload, X: np.ndarray, y: np.ndarray | None) -> Timing:
    with TemporaryDirectory(prefix="halver-") as folder:
        csv.write_csv(as_table(X, y), Path(folder, "in.csv"))
        options = [*workload.options.split(), "--size", case.size, *([] if y is None else ["--target", "y"])]
        return timed_process([*HALVER, "compress", "in.csv", "-o", "out.csv", *options], cwd=Path(folder))


def _views(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    costs = table.assign(cost=[f"{row.seconds:.3g} s, {row.extra_mb:,.0f} MB" for row in table.itertuples()])
    for axis, own in costs.groupby("axis", sort=False):
        wide = own.pivot_table(index="loss", columns="value", values="cost", aggfunc="first", sort=False)
        yield f"By {axis}", wide.reset_index()


def _draw(table: pd.DataFrame, path: Path) -> None:
    axes = [axis for axis in table["axis"].unique() if axis.split()[0] in ("n", "d", "size")]
    looks = styles(table["loss"])
    with panels(path, axes, y="seconds", across=3, tall=1.4) as drawn:
        for axis, panel in zip(axes, drawn, strict=True):
            own = table[table["axis"] == axis]
            for loss, line in own.groupby("loss", sort=False):
                panel.plot(line["value"].astype(float), line["seconds"], **looks[str(loss)])
            logarithmic(panel, "x", own["value"], ticks=True)
            logarithmic(panel, "y", own["seconds"])
