"""Error against time beside the peers: the `peers` experiment, its figure and its table."""

from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from halver.harness.bench.report import Report
from halver.harness.config.library import Library
from halver.harness.config.settings import load
from halver.harness.figures.style import logarithmic, panels, styles
from halver.harness.records.table import read_table, settings, successes
from halver.harness.sweep import sweep

FAMILIES = {
    "uniform": "uniform",
    "discrepancy": "halver, equal weights",
    "hybrid": "halver, weighted",
    "compresspp": "goodpoints Compress++",
    "kernel_thinning": "goodpoints kernel thinning",
    "density_sketch": "DataSketches",
    "herding": "coreax herding",
}
"""How a solver's label starts -> the line that joins its settings."""

METHOD = """`halver sweep experiment=peers`: exact MMD and build time for the Gaussian kernel at the median bandwidth,
as medians over seeds. halver has two threads, JAX every core, and the other peers use one. A peer is beaten by each
equal-weight setting of halver that is both quicker and closer. Only halver's weighted settings and DataSketches have
unequal weights."""


def run(report: Report) -> None:
    """Timings must come from one run, so the sweep starts from nothing in a folder of its own."""
    quick = ["dataset=mixture", "rows=256", "size=16", "seed=0", "parts.deterministic.solver=uniform"]
    with TemporaryDirectory(prefix="halver-") as results, redirect_stdout(StringIO()):
        status = sweep(
            load(["experiment=peers", f"results={results}", *(quick if report.quick else [])], Library(Path(results)))
        )
        runs = read_table(Path(results, "peers"))
    points = _points(runs)
    skipped = runs[runs["status"] != "ok"][["solver", "status", "reason"]].drop_duplicates()
    views = [("Medians", points.drop(columns="family")), *([("Not measured", skipped)] if len(skipped) else [])]
    report.table("frontier", points, METHOD, *views)
    _draw(points, report.folder / "frontier")
    if status:
        raise ValueError("some of its runs failed, as its table says")


def draw(table: pd.DataFrame, folder: Path) -> None:
    """The experiment's figure."""
    _draw(_points(table), folder / "figures" / "frontier")


def _points(table: pd.DataFrame) -> pd.DataFrame:
    runs = successes(table)
    if runs.empty or "upper_bound" not in runs:
        return pd.DataFrame(columns=["data", "solver", "family"])
    runs = runs.assign(data=settings(runs) + runs.apply(lambda run: f", {run['n']:,} to {run['size']}", axis=1))
    points = (
        runs.groupby(["data", "solver"], sort=False)[["kept", "build_seconds", "upper_bound"]].median().reset_index()
    )
    points = points.rename(columns={"build_seconds": "seconds", "upper_bound": "MMD"})
    points["family"] = [
        next((name for start, name in FAMILIES.items() if solver.startswith(start)), solver)
        for solver in points["solver"]
    ]
    ours = points[points["family"] == FAMILIES["discrepancy"]]

    def winners(peer: pd.Series) -> str:
        if peer["family"].startswith(("halver", "uniform")):
            return ""
        better = (ours["data"] == peer["data"]) & (ours["seconds"] < peer["seconds"]) & (ours["MMD"] < peer["MMD"])
        return "; ".join(ours.loc[better, "solver"]) or "NONE"

    return points.assign(**{"beaten by": points.apply(winners, axis=1)}).sort_values("data", kind="stable")


def _draw(points: pd.DataFrame, path: Path) -> None:
    if points.empty:
        return
    titles = list(points["data"].unique())
    looks = styles(["uniform", "discrepancy", "hybrid"])
    looks = {FAMILIES[name]: look | {"label": FAMILIES[name]} for name, look in looks.items()}
    looks |= styles([*looks.keys() & {"uniform"}, *(name for name in points["family"] if name not in looks)])
    with panels(path, titles, x="build time (s)", y="MMD", across=3, tall=1.4) as axes:
        for title, panel in zip(titles, axes, strict=True):
            own = points[points["data"] == title]
            for family, line in own.groupby("family", sort=False):
                panel.plot(line["seconds"], line["MMD"], **looks[str(family)], markersize=4)
            logarithmic(panel, "x", own["seconds"])
            logarithmic(panel, "y", own["MMD"])
