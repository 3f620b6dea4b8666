"""How close halver's calls come to what this machine can do at all."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from halver.harness.bench.report import Report
from halver.harness.bench.usage import on_threads, timed
from halver.harness.bench.workloads import draw
from halver.solvers import Covariance, GaussianKernel, Logistic, compress, max_discrepancy

METHOD = """One thread. The limits are measured here: a large square matrix product in BLAS, and a dot product over an
array far larger than the caches. A call is charged only for the arithmetic that its formula needs, counting a multiply
and add as two operations; exponentials and logarithms are charged as the polynomials that compute them. Calls of
`compress` are charged for reading their input once."""

EXP_OPERATIONS = 32  # Rounding and scaling (8), and a polynomial of degree 12 (24).
SOFTPLUS_OPERATIONS = EXP_OPERATIONS + 34  # Then a division (2), and a series of 15 terms with its scaling (32).
ARITHMETIC, MEMORY = "float64 GFLOP/s", "GB/s"
WIDTHS = (10, 50, 784)
QUERIES = 16


def run(report: Report) -> None:
    rows = []
    limits: dict[str, float] = {}
    with on_threads(1):
        for what, unit, work, call in _calls(scale=16 if report.quick else 1):
            rate = work / timed(call, runs=5).seconds / 1e9
            limit = limits.setdefault(unit, rate)
            rows.append({"call": what, "rate": rate, "unit": unit, "% of limit": 100 * rate / limit})
    report.table("limits", pd.DataFrame(rows), METHOD)


def _calls(*, scale: int) -> Iterator[tuple[str, str, float, Callable[[], object]]]:
    """Each call with its unit and its work. The first call of each unit is the limit."""
    call: Callable[[], object]
    rng, side = np.random.default_rng(0), 2048 // scale
    square = rng.normal(size=(side, side))
    yield "limit: matrix product", ARITHMETIC, 2 * side**3, partial(np.matmul, square, square)
    for d in WIDTHS:
        X = rng.normal(size=(side, d))
        call = partial(GaussianKernel(bandwidth=d**0.5).gram, X[: side // 8], X)
        yield f"Gaussian kernel matrix, d = {d}", ARITHMETIC, side**2 / 8 * (2 * d + EXP_OPERATIONS), call
    for d in WIDTHS:
        X = rng.normal(size=(2**24 // scale**2 // d, d))
        core = compress(X, size=16, loss=Covariance(), method="uniform")
        call = partial(max_discrepancy, X, None, core, loss=Covariance())
        yield f"max_discrepancy, covariance, d = {d}", ARITHMETIC, X.size * (d + 2), call
    X, queries = rng.normal(size=(side, 10)), rng.normal(size=(QUERIES, 11))
    call = partial(Logistic().values, X, rng.integers(2, size=side), queries)
    yield "logistic losses, d = 10", ARITHMETIC, side * QUERIES * (2 * 11 + SOFTPLUS_OPERATIONS), call

    sample = draw(2 * 10**6 // scale**2, 20)
    flat = sample.X.ravel()
    yield "limit: reading memory", MEMORY, flat.nbytes, partial(np.dot, flat, flat)
    hybrids = [(loss, "hybrid") for loss in (Covariance(), Logistic(), GaussianKernel())]
    for loss, method in [(Covariance(), "uniform"), *hybrids]:
        call = partial(compress, sample.X, sample.label, size=256, loss=loss, method=method)
        yield f"compress {len(sample.X):,} x 20, {type(loss).__name__}, {method}", MEMORY, flat.nbytes, call
