"""How close the hot loops come to what this machine can do at all."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from halver.harness.bench.report import Report
from halver.harness.bench.timing import on_threads, timed
from halver.harness.bench.workloads import draw
from halver.solvers import Covariance, GaussianKernel, Logistic, compress
from halver.solvers.numerics.elementary import decayed_sums, softplus
from halver.solvers.numerics.linalg import second_moment

METHOD = """One thread. The limits are measured here: a large square matrix product in BLAS, and a dot product over an
array far larger than the caches. A loop is charged only for the arithmetic that its formula needs, counting a multiply
and add as two operations; exponentials and logarithms are charged as the polynomials that compute them. Whole calls of
`compress` are charged for reading their input once."""

EXP_SINGLE_OPERATIONS = 16
"""Clamps, rounding and scaling (6), and a polynomial of degree 5 (10)."""

SOFTPLUS_OPERATIONS = 66
"""An exponential of degree 12 (32), a division (2), and a series of 15 terms with its scaling (32)."""

SINGLE, DOUBLE, MEMORY = "float32 GFLOP/s", "float64 GFLOP/s", "GB/s"


def run(report: Report) -> None:
    rows = []
    limits: dict[str, float] = {}
    with on_threads(1):
        for what, unit, work, call in _loops(scale=16 if report.quick else 1):
            rate = work / timed(call, runs=5).seconds / 1e9
            limit = limits.setdefault(unit, rate)
            rows.append({"loop": what, "rate": rate, "unit": unit, "% of limit": 100 * rate / limit})
    report.table("limits", rows, METHOD)


def _loops(*, scale: int) -> Iterator[tuple[str, str, float, Callable[[], object]]]:
    """Each loop with its unit and its work. The first loop of each unit is the limit."""
    rng, side = np.random.default_rng(0), 2048 // scale
    square = rng.normal(size=(side, side))
    single = square.astype(np.float32)
    yield "limit: matrix product", SINGLE, 2 * side**3, partial(np.matmul, single, single)
    for d in (2, 10, 50, 784):
        points = (-rng.random((2 * side, d + 2)) / d).astype(np.float32)
        call = partial(decayed_sums, points, -points, np.ones(len(points), np.float32), False)
        yield (
            f"Gaussian kernel sums, d = {d}",
            SINGLE,
            len(points) ** 2 * (2 * (d + 2) + EXP_SINGLE_OPERATIONS + 2),
            call,
        )

    yield "limit: matrix product", DOUBLE, 2 * side**3, partial(np.matmul, square, square)
    for d in (10, 50, 784):
        Z = rng.normal(size=(max(2**17 // d, 1024), d))
        yield f"weighted second moments, d = {d}", DOUBLE, Z.size * (d + 2), partial(second_moment, Z, np.ones(len(Z)))
    margins = rng.normal(size=2**15)
    yield "logistic loss of margins", DOUBLE, margins.size * SOFTPLUS_OPERATIONS, partial(softplus, margins)

    sample = draw(2 * 10**6 // scale**2, 20)
    flat = sample.X.ravel()
    yield "limit: reading memory", MEMORY, flat.nbytes, partial(np.dot, flat, flat)
    for loss, method in (
        (Covariance(), "uniform"),
        (Covariance(), "hybrid"),
        (Logistic(), "hybrid"),
        (GaussianKernel(), "hybrid"),
    ):
        call = partial(compress, sample.X, sample.label, size=256, loss=loss, method=method)
        yield f"compress {len(sample.X):,} x 20, {type(loss).__name__}, {method}", MEMORY, flat.nbytes, call
