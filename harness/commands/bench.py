"""`halver bench`: run benchmarks by name, and write their tables and figures."""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path

BENCHMARKS = {
    "sampling": "excess training loss beside the samplers, for classifiers and on wide rows",
    "frontier": "error against time for the Gaussian kernel, beside the peers",
    "targets": "speed and error as ratios to goodpoints, DataSketches and scikit-learn, on two threads and on one",
    "grid": "time and extra memory of every loss, method and operation, across n, d and size",
    "inputs": "time and extra memory of arrays, sparse matrices, frames and files, small and large",
    "search": "`CoresetSearchCV` beside GridSearchCV, HalvingGridSearchCV and LogisticRegressionCV",
    "learners": "a Learner's time and memory beside one fit of boosted trees, and its search beside scikit-learn's",
    "startup": "first compilation, whole-process start-up, and a sweep's overhead for each run",
    "parquet": "2 and 20 million rows through `halver compress`, in one process and on two Dask workers",
    "limits": "single calls against this machine's arithmetic and memory bandwidth",
}
"""Each name is a module of `halver.harness.bench` with `run(report: Report) -> None`."""


def main(argv: list[str]) -> int:
    """The exit status is 1 if a benchmark could not run; the others still do."""
    parser = argparse.ArgumentParser(
        prog="halver bench",
        description="Time halver on an otherwise idle machine.",
        epilog="benchmarks:\n" + "\n".join(f"  {name:10}{what}" for name, what in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="benchmarks to run (default: all)")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, which show only that a benchmark runs")
    parser.add_argument("--full", action="store_true", help="time every loss at the grid's extremes, not one of a kind")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="default: results/bench, or results/bench-quick")
    parser.add_argument("--page", type=Path, metavar="FILE", help="also write each table into its block of this page")
    options = parser.parse_args(argv)
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(BENCHMARKS)}")

    from halver.harness.bench.report import Report

    folder = options.out or Path("results", "bench-quick" if options.quick else "bench")
    folder.mkdir(parents=True, exist_ok=True)
    report = Report(folder, quick=options.quick, full=options.full, page=options.page)
    for name in options.names or BENCHMARKS:
        print(f"{name}: {BENCHMARKS[name]}", flush=True)
        start = time.perf_counter()
        try:
            import_module(f"halver.harness.bench.{name}").run(report)
        except (ValueError, OSError) as error:
            report.failures.append(f"{name} could not run: {error}")
        print(f"{name} took {time.perf_counter() - start:.0f} s\n", flush=True)
    print(f"Tables and figures: {report.folder}")
    for failure in report.failures:
        print(f"halver bench: {failure}", file=sys.stderr)
    return int(bool(report.failures))
