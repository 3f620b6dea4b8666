"""The kept rows, drawn."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from halver.harness.figures.style import panels, styles, text
from halver.harness.reports.estimates import by, number, ratio, typical, where
from halver.harness.study.section import Section

QUESTION = "Which rows does each method keep?"
MEAN_DOT_AREA = 7  # In square points.
MARGIN = 0.2  # Around the data, in standard deviations.


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    backdrop = np.array(json.loads(where(runs, part="picture_backdrop")["points"].iloc[0]))
    runs = where(runs, part="picture")
    settings, looks, seed = by(runs, ["loss", "solver"]), styles(runs["solver"]), runs["seed"].min()
    shown = [where(own, seed=seed).iloc[0] for own in settings.values()]
    titles = [f"{run['solver']}, error {number(run['max_discrepancy'])}" for run in shown]
    limits = np.quantile(backdrop[:, :2], [0, 1], axis=0).T + np.array([-MARGIN, MARGIN])
    with panels(figure, titles, across=len(looks), tall=1.25) as axes:
        for place, (panel, run) in enumerate(zip(axes, shown, strict=True)):
            x, y, weights = np.array(json.loads(run["points"])).T
            panel.scatter(backdrop[:, 0], backdrop[:, 1], s=1.5, color="#CFCFCF", linewidths=0)
            area = MEAN_DOT_AREA * weights / weights.mean()
            panel.scatter(x, y, s=area, color=looks[run["solver"]]["color"], edgecolors="black", linewidths=0.25)
            panel.set(xlim=limits[0], ylim=limits[1], aspect="equal", xticks=[], yticks=[], frame_on=False)
            panel.set_ylabel("" if place % len(looks) else text(run["loss"]))

    gains = {
        loss: {
            solver: ratio(where(own, solver="uniform"), where(own, solver=solver), "max_discrepancy")
            for solver in looks
        }
        for loss, own in by(runs, "loss").items()
    }
    best = {loss: max(own.items(), key=lambda pair: pair[1].value) for loss, own in gains.items()}
    return Section(
        answer=" ".join(
            f"For {loss}, {solver} does best: against a uniform sample, its error is {gain.factor()}."
            for loss, (solver, gain) in best.items()
        ),
        findings=[
            f"For {loss}, {solver}'s error against uniform's is {gain.factor()}."
            for loss, own in gains.items()
            for solver, gain in own.items()
            if solver not in ("uniform", best[loss][0])
        ],
        method=f"{runs['size'].max()} of {runs['n'].max():,} rows from a mixture in two dimensions, with seed {seed} "
        "shown. A dot's area is its weight, and grey dots are a sample of the data. Under a Gaussian kernel all rows "
        "are equally important, so sensitivity sampling is uniform there.",
        table=pd.DataFrame(
            {"loss": loss, "solver": solver, "max discrepancy": typical(own, "max_discrepancy")}
            for (loss, solver), own in settings.items()
        ),
        caption="Error of the pictured methods over all seeds.",
    )
