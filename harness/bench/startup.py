"""What a user waits for before any real work: compilation, imports, and the harness's bookkeeping."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pyarrow import csv

from halver.harness.bench.report import Report
from halver.harness.bench.usage import HALVER, timed_process
from halver.harness.bench.workloads import as_table, draw

METHOD = """Wall time and peak memory of whole processes. A first call has an empty Numba cache of its own; the other
rows are medians of {runs}. A sweep's overhead is the extra time for each further uniform sample of 16 rows on one
worker, with storage and MLflow but no scoring."""

SCRIPT = """
import numpy as np
from halver.solvers import {loss}, compress
X = np.random.default_rng(0).normal(size=(10_000, 10))
compress(X, X[:, 0] + X[:, 1] ** 2 > 1, size=256, loss={loss}())
"""


def run(report: Report) -> None:
    runs, rows = 1 if report.quick else 5, []
    with TemporaryDirectory(prefix="halver-") as name:
        folder = Path(name)

        def measure(what: str, command: list, runs: int, **env: str) -> None:
            timing = timed_process(command, runs=runs, cwd=folder, env=env)
            rows.append({"what": what, "seconds": timing.seconds, "peak MB": timing.megabytes})

        if not report.quick:
            for loss in ("Logistic", "GaussianKernel"):
                script, cache = [sys.executable, "-c", SCRIPT.format(loss=loss)], str(folder / loss)
                measure(f"first call after installation, {loss}", script, 1, NUMBA_CACHE_DIR=cache)
                measure(f"import and compress 10,000 x 10, {loss}", script, runs, NUMBA_CACHE_DIR=cache)
        measure("import halver.solvers", [sys.executable, "-c", "import halver.solvers"], runs)
        measure("halver --help", [*HALVER, "--help"], runs)
        measure("halver compress --help", [*HALVER, "compress", "--help"], runs)
        sample = draw(10_000, 10)
        csv.write_csv(as_table(sample.X, sample.label), folder / "in.csv")
        command = [*HALVER, *"compress in.csv --loss logistic --target y --size 256 -o out.csv".split()]  # noqa: SIM905
        measure("halver compress, 10,000 x 10 CSV", command, runs)
        if not report.quick:
            rows.append({"what": "a sweep's overhead for each run", "seconds": _sweep_overhead(folder)})
    report.table("startup", pd.DataFrame(rows), METHOD.format(runs=runs))


def _sweep_overhead(folder: Path, few: int = 2, many: int = 202) -> float:
    """The slope of a sweep's time in its number of runs. An unmeasured sweep first creates the database."""
    axes = "experiment=smoke dataset=breast_cancer solver=uniform size=16 trainer=none measure=[] runner.workers=1"
    seconds = []
    for number, count in enumerate((few, few, many)):
        command = [*HALVER, "sweep", *axes.split(), f"name=overhead-{number}", f"seed=range({count})"]
        seconds.append(timed_process(command, cwd=folder, env={"MLFLOW_TRACKING_URI": ""}).seconds)
    return (seconds[2] - seconds[1]) / (many - few)
