"""halver against each peer on the peer's own ground, as ratios within one run. Above 1, halver wins."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from halver.harness.bench.report import Report
from halver.harness.bench.usage import on_threads, timed
from halver.harness.bench.workloads import exact_fit, logistic_objective
from halver.harness.data.packaged import Diamonds, Flights, Randhie, Shuttle
from halver.harness.data.split import split
from halver.harness.methods import Offline, feed
from halver.harness.peers.density import DensitySketch
from halver.harness.peers.thinning import CompressPlusPlus
from halver.harness.protocols import Skip, Solver, Task
from halver.solvers import Adversary, GaussianKernel, Logistic, Loss, Sketch, compress, settled

THREADS = (2, 1)
TABLES = {"flights": Flights(), "diamonds": Diamonds(), "shuttle": Shuttle(), "randhie": Randhie()}
STREAM_SIZE, STREAM_ROWS, STREAM_BATCH = 64, 4**7, 1024
STREAM_BUFFERS = (2048, None)
"""DataSketches slows, and leaks memory, in proportion to the rows that it holds. So it is matched against a sketch with
a small buffer, and the default sketch is timed against that same run."""

PENALTIES = np.geomspace(1e4, 1e-2, 30)
"""From strong to weak, the order in which warm starts help most."""

METHOD = """Time ratios are the peer's time over halver's, and error ratios the peer's MMD over halver's: medians over
{seeds} seeds, then geometric means over the real tables, which are standardised and use the median bandwidth.
goodpoints gets n = a power of 4 and size = sqrt(n). goodpoints and DataSketches use one thread, so each is timed once
for both columns. DataSketches, which takes no seed, runs once with room for the most rows that halver held with its
small buffer. Both are scored on all that they hold at the end; where halver held more, no error ratio is given.
scikit-learn has its default solver and tolerance. Excess loss is that of scikit-learn's fit to the coreset, relative to
the exact optimum on all rows; for the search, the worst at its first, middle and last penalties."""

Row = dict[str, Any]
Seconds = dict[int, float]  # For each number of threads.


def run(report: Report) -> None:
    seeds = range(1 if report.quick else 3)
    rows: list[Row] = []
    for comparison in (_thinning, _stream, _logistic):
        try:
            for row in comparison(seeds, report.quick):
                print(f"  {row['work']}: {row['data']}", flush=True)
                rows.append(row)
        except Skip as reason:
            print(f"skipped a comparison: {reason}")
    table = pd.DataFrame(rows)
    report.table("targets", table, METHOD.format(seeds=len(seeds)), ("Ratios", _summary(table)))


def _row(work: str, against: str, target: str, data: str, theirs: Seconds, ours: Seconds, **errors: float) -> Row:
    row: Row = {"work": work, "against": against, "target": target, "data": data}
    for count in THREADS:
        row[f"peer seconds, threads = {count}"] = theirs[count]
        row[f"seconds, threads = {count}"] = ours[count]
        row[f"time ratio, threads = {count}"] = theirs[count] / ours[count]
    return row | {name.replace("_", " "): value for name, value in errors.items()}


def _summary(table: pd.DataFrame) -> pd.DataFrame:
    figures = [name for name in table if "ratio" in name or name == "excess loss"]
    groups = table.groupby(["work", "against", "target"], sort=False)[figures]
    return groups.agg(lambda values: values.prod(skipna=False) ** (1 / len(values))).reset_index()


def _on_each(call: Callable[[], object]) -> Seconds:
    seconds = {}
    for count in THREADS:
        with on_threads(count):
            seconds[count] = timed(call, within=3).seconds
    return seconds


@cache
def _kernel_problem(name: str, most: int) -> tuple[np.ndarray, Loss, Callable[[Any], float]]:
    """A table cut to a power of 4, its kernel, and the exact MMD of any summary."""
    X = split(TABLES[name].load(), rows=most, test_share=0, scale=True).train.X  # type: ignore[attr-defined]
    X = X[: 4 ** ((len(X).bit_length() - 1) // 2)]
    loss = settled(GaussianKernel(), X)
    adversary = Adversary(X, None, loss=loss)
    return X, loss, lambda summary: float(adversary(summary).upper_bound or 0)


def _peer(solver: Solver, tasks: list[Task], mmd: Callable[[Any], float]) -> tuple[Seconds, float, int]:
    """Median seconds and MMD over the seeds, and the fewest rows kept. The peers use one thread."""
    solver.build(replace(tasks[0], X=tasks[0].X[:256], size=16))  # Imports and compilation, on a few rows.
    timings = [timed(partial(solver.build, task), runs=1) for task in tasks]
    kept = min(len(timing.result.weights) for timing in timings)
    seconds = dict.fromkeys(THREADS, median(timing.seconds for timing in timings))
    return seconds, median(mmd(timing.result) for timing in timings), kept


def _thinning(seeds: range, quick: bool) -> Iterator[Row]:
    for g, effort, target in ((4, "normal", "50x faster, 1.2x lower MMD"), (0, "low", "3x faster, 1.3x lower MMD")):
        for name in list(TABLES)[-1:] if quick else TABLES:
            X, loss, mmd = _kernel_problem(name, 4**5 if quick else 4**8)
            tasks = [Task(X, None, loss, None, int(len(X) ** 0.5), seed) for seed in seeds]
            seconds, error, _ = _peer(CompressPlusPlus(g=g), tasks, mmd)
            solver = Offline(method="discrepancy", effort=effort)
            ours = median(mmd(solver.build(task)) for task in tasks)
            work, data = f"Gaussian kernel, equal weights, effort {effort}", f"{name}, {len(X):,} rows"
            times = _on_each(partial(solver.build, tasks[0]))
            yield _row(work, f"goodpoints g={g}", target, data, seconds, times, error=ours, error_ratio=error / ours)


def _sketched(X: np.ndarray, loss: Loss, buffer: int | None, seed: int) -> tuple[Sketch, int]:
    """The sketch of a stream, and the most rows that it held between batches."""
    sketch = Sketch(size=STREAM_SIZE, loss=loss, buffer=buffer, seed=seed)
    return sketch, feed(sketch, X, None, STREAM_BATCH)


def _stream(seeds: range, quick: bool) -> Iterator[Row]:
    name = "shuttle" if quick else "flights"
    X, loss, mmd = _kernel_problem(name, 4**6 if quick else STREAM_ROWS)
    room = _sketched(X, loss, STREAM_BUFFERS[0], 0)[1]
    seconds, error, kept = _peer(DensitySketch(), [Task(X, None, loss, None, room, 0)], mmd)
    for buffer in STREAM_BUFFERS:
        sketches, most = zip(*(_sketched(X, loss, buffer, seed) for seed in seeds), strict=True)
        ours = median(mmd(sketch.held()) for sketch in sketches)
        errors = {"error": ours} | ({"error_ratio": error / ours} if ours and max(most) <= room else {})
        work = f"Kernel sketch of {len(X):,} rows, buffer {buffer or 'by default'}"
        data = f"{name}, {len(X):,} rows; at most {max(most):,} held, against {kept:,} in room for {room:,}"
        times = _on_each(partial(_sketched, X, loss, buffer, 0))
        yield _row(work, "DataSketches", "100x the rows a second, 2x lower error", data, seconds, times, **errors)


def _path(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, penalties: Any) -> list[np.ndarray]:
    """scikit-learn's model (w, b) for each penalty, each fit starting from the last."""
    model, fitted = LogisticRegression(warm_start=True), []
    with warnings.catch_warnings(action="ignore"):
        for l2 in penalties:
            model.set_params(C=1 / l2).fit(X, y, sample_weight=weights)
            fitted.append(np.append(model.coef_, model.intercept_))
    return fitted


def _logistic(seeds: range, quick: bool) -> Iterator[Row]:
    n, d, size = (5000, 5, 100) if quick else (10**6, 20, 1000)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)) @ (np.eye(d) + 0.3 * rng.normal(size=(d, d)))
    y = (rng.logistic(size=n) < X @ rng.normal(size=d) * 0.3).astype(int)

    def shortcut(penalties: Any) -> list[np.ndarray]:
        core = compress(X, y, size=size, loss=Logistic())
        return _path(core.X, np.asarray(core.y), core.weights, penalties)

    data = f"{n:,} x {d} logistic, to {size:,}"
    for work, against, target, penalties in (
        (f"{data}, then a fit", "one scikit-learn fit", "2x faster, excess loss under 1e-4", [1.0]),
        (f"{data}, then a search of 30 penalties", "that search, warm-started", "10x faster", PENALTIES),
    ):
        objective = partial(logistic_objective, X, y)
        fitted = shortcut(penalties)
        checked = [(penalties[step], fitted[step]) for step in {0, len(fitted) // 2, len(fitted) - 1}]
        excess = max(
            objective(q, l2=l2) / objective(exact_fit(X, y, np.ones(n), l2=l2), l2=l2) - 1 for l2, q in checked
        )
        theirs, ours = _on_each(partial(_path, X, y, None, penalties)), _on_each(partial(shortcut, penalties))
        yield _row(work, against, target, data, theirs, ours, excess_loss=excess)
