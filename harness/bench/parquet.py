"""`halver compress` on long Parquet files: time, peak memory and quality, in one process and on two Dask workers."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from scipy.special import expit

from halver.harness.bench.report import Report
from halver.harness.bench.usage import HALVER, MEGABYTE, timed_process
from halver.harness.bench.workloads import exact_fit, write_parquet
from halver.harness.cluster.connection import connect

D, SIZE = 10, 1000
ONE_THREAD = {"distributed.nanny.environ": {"NUMBA_NUM_THREADS": "1"}}

METHOD = f"""`halver compress FILE --loss logistic --target y --size {SIZE}` on {D} columns and a label, as a whole
process, with its measuring pass. Excess loss is that of an exact fit to the output, on all rows, relative to their
optimum, which one Newton step on all rows locates. With Dask, the workers have one thread each and are already running,
and the peak is the command's own."""


def run(report: Report) -> None:
    lengths = (4000,) if report.quick else (2 * 10**6, 20 * 10**6)
    rows = []
    with TemporaryDirectory(prefix="halver-") as name:
        paths = [Path(name, f"{n}.parquet") for n in (2000, *lengths)]
        for path in paths:
            write_parquet(path, int(path.stem), D)
        _compress(paths[0])  # Any compilation happens here.
        rows += [{"where": "one process", **_compress(path)} for path in paths[1:]]
        if find_spec("distributed"):
            import dask

            with dask.config.set(ONE_THREAD), connect(None, workers=2) as client:
                cluster = ("--scheduler", client.scheduler.address)
                _compress(paths[0], *cluster)
                rows.append({"where": "two Dask workers", **_compress(paths[-1], *cluster)})
    report.table("parquet", pd.DataFrame(rows), METHOD)


def _compress(path: Path, *more: str) -> dict[str, float]:
    out, n = path.with_name("out.parquet"), int(path.stem)
    timing = timed_process(
        [*HALVER, "compress", path, "--loss", "logistic", "--target", "y", "--size", SIZE, "-o", out, *more]
    )
    chosen = np.column_stack(pq.read_table(out).columns)
    return {
        "rows": n,
        "file MB": path.stat().st_size / MEGABYTE,
        "seconds": timing.seconds,
        "million rows a second": n / timing.seconds / 1e6,
        "peak MB": timing.megabytes,
        "excess loss": _excess_loss(path, exact_fit(chosen[:, :D], chosen[:, D], chosen[:, D + 1])),
    }


def _excess_loss(path: Path, q: np.ndarray) -> float:
    """Half the squared Newton decrement over the objective: the relative excess loss, to third order."""
    penalty = np.append(np.ones(D), 0.0)
    value, gradient, hessian = penalty @ q**2 / 2, penalty * q, np.diag(penalty)
    with pq.ParquetFile(path) as file:
        for block in file.iter_batches():
            Z = np.array([*block.columns[:D], np.ones(len(block))]) * (2.0 * block["y"].to_numpy() - 1)
            margins = q @ Z
            slopes = expit(-margins)
            value += np.logaddexp(0, -margins).sum()
            gradient -= Z @ slopes
            hessian += (Z * (slopes * (1 - slopes))) @ Z.T
    return float(gradient @ np.linalg.solve(hessian, gradient) / 2 / value)
