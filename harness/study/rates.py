"""The rate at which error falls with size."""

from pathlib import Path

import numpy as np
import pandas as pd

from halver.harness.figures.style import curves, panels, styles
from halver.harness.reports.estimates import Estimate, by, how_often, listed, number, slope, where
from halver.harness.study.section import Section

QUESTION = "Does discrepancy's error fall like 1/size, where sampling's falls like 1/sqrt(size)?"
MIDWAY = -0.75  # Between the two rates.
ROUNDING = 1e-7  # An error this small is float32's rounding, so a line through it measures no rate.


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    settings = by(runs, ["loss", "dataset"])
    titles = [f"{loss}, {dataset}" for loss, dataset in settings]
    looks = styles(runs["solver"])
    headings = [title.replace(", ", "\n", 1) for title in titles]
    with panels(figure, headings, x="coreset size", y="max discrepancy", across=runs["dataset"].nunique()) as axes:
        for panel, own in zip(axes, settings.values(), strict=True):
            sizes = np.array([own["size"].min(), own["size"].max()])
            start = where(own, solver="uniform", size=sizes[0])["max_discrepancy"].median()
            for power, dashes, label in ((-0.5, ":", "1/sqrt(size)"), (-1, "--", "1/size")):
                panel.plot(sizes, start * (sizes / sizes[0]) ** power, "k", ls=dashes, lw=0.6, label=label)
            curves(panel, own, "size", "max_discrepancy", looks)

    slopes: dict[str, dict[str, Estimate]] = {solver: {} for solver in looks}
    rows = []
    for title, ((loss, dataset), own) in zip(titles, settings.items(), strict=True):
        row = {"loss": loss, "data": dataset, "d": own["d"].iloc[0]}
        for solver, line in by(own, "solver").items():
            if line.groupby("size")["max_discrepancy"].median().min() < ROUNDING:
                row[solver] = "reaches rounding"
            else:
                row[solver] = slopes[solver][title] = slope(line, "size", "max_discrepancy")
        rows.append(row)

    fast = [title for title, each in slopes["discrepancy"].items() if each.high < MIDWAY]
    slow = [title for title, each in slopes["discrepancy"].items() if each.low > MIDWAY]
    count = len(slopes["discrepancy"])
    verdict = "Yes" if len(fast) == count else how_often(len(fast), count)
    widths = pd.Series({title: own["d"].iloc[0] for title, own in zip(titles, settings.values(), strict=True)})
    fitted = pd.Series({title: each.value for title, each in slopes["discrepancy"].items()}, dtype=float)
    by_dimension = [f"{number(value)} at d = {d}" for d, value in fitted.groupby(widths).mean().items()]
    return Section(
        answer=f"{verdict}: discrepancy's slope is clearly nearer -1 than -1/2 in {len(fast)} of {count} settings, "
        f"and clearly nearer -1/2 in {len(slow)}. Its median is {number(fitted.median())}, against "
        f"{number(np.median([each.value for each in slopes['uniform'].values()]))} for uniform sampling.",
        findings=[
            *(_spread(solver, own, len(settings)) for solver, own in slopes.items()),
            f"Discrepancy's mean slope is {listed(by_dimension)}.",
            *([f"It is clearly nearer -1/2 for: {'; '.join(slow)}."] if slow else []),
        ],
        method=f"Lines are fitted to log error against log size, from {runs['size'].min()} to {runs['size'].max()} of "
        f"{runs['n'].max():,} rows. Linear models are queried over the unit ball.",
        table=pd.DataFrame(rows),
        caption="Fitted slope of log max discrepancy against log size.",
    )


def _spread(solver: str, slopes: dict[str, Estimate], settings: int) -> str:
    values = pd.Series([each.value for each in slopes.values()], dtype=float)
    exact = f" In {settings - len(values)} more settings it reaches rounding error." if len(values) < settings else ""
    extremes = f"from {number(values.min())} to {number(values.max())}"
    return f"{solver}: median slope {number(values.median())}, {extremes}.{exact}"
