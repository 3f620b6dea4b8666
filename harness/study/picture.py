"""The kept rows, drawn."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from halver.harness.figures.style import panels, styles
from halver.harness.study.estimates import (
    by,
    number,
    ratio,
    typical,
    where,
)
from halver.harness.study.section import Section

QUESTION = "Which rows does each method keep?"
MEAN_DOT_AREA = 7  # In square points.


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    backdrop = np.array(json.loads(where(runs, part="picture_backdrop")["points"].iloc[0]))
    runs = where(runs, part="picture")
    methods, looks, seed = by(runs, "solver"), styles(runs["solver"]), runs["seed"].min()
    shown = {solver: where(own, seed=seed).iloc[0] for solver, own in methods.items()}
    titles = [f"{solver}\nerror {number(run['max_discrepancy'])}" for solver, run in shown.items()]
    with panels(figure, titles, across=len(titles), tall=1.25) as axes:
        for panel, (solver, run) in zip(axes, shown.items(), strict=True):
            x, y, weights = np.array(json.loads(run["points"])).T
            panel.scatter(*backdrop.T[:2], s=1.5, color="#CFCFCF", linewidths=0)
            area = MEAN_DOT_AREA * weights / weights.mean()
            panel.scatter(x, y, s=area, color=looks[solver]["color"], edgecolors="black", linewidths=0.25)
            panel.set_aspect("equal")
            panel.set_axis_off()

    gains = {
        solver: ratio(methods["uniform"], own, "max_discrepancy")
        for solver, own in methods.items()
        if solver != "uniform"
    }
    best = max(gains, key=lambda solver: gains[solver].value)
    return Section(
        answer=f"With {runs['size'].max()} rows of {runs['n'].max():,}, {best} comes closest to the full density: "
        f"against a uniform sample, its error is {gains[best].factor()}.",
        findings=[f"{solver}: {gain.factor()}." for solver, gain in gains.items() if solver != best],
        method="Gaussian kernel on a mixture in two dimensions. A dot's area is its weight, and grey dots are a sample "
        f"of the data. The picture shows seed {seed}.",
        table=pd.DataFrame(
            {"solver": solver, "max discrepancy": typical(own, "max_discrepancy"), "MMD": typical(own, "upper_bound")}
            for solver, own in methods.items()
        ),
        caption="Error of the pictured methods over all seeds.",
    )
