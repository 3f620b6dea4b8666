"""Additive against multiplicative error."""

from pathlib import Path

import pandas as pd

from halver.harness.figures.style import curves, logarithmic, panels, styles
from halver.harness.study.estimates import (
    by,
    number,
    ratio,
    typical,
    unpack,
    where,
)
from halver.harness.study.section import Section

QUESTION = "Is the hybrid a weak coreset?"


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    runs = where(runs, size=runs["size"].max())
    pairs = unpack(runs, "multiplicative", "additive")
    datasets, looks = by(pairs, "dataset"), styles(runs["solver"])
    with panels(
        figure, list(datasets), x="multiplicative error allowed", y="additive error needed", across=len(datasets)
    ) as axes:
        for panel, own in zip(axes, datasets.values(), strict=True):
            curves(panel, own[own["multiplicative"] > 0], "multiplicative", "additive", looks)
            logarithmic(panel, "x", own["multiplicative"])
            panel.set_ylim(bottom=own.loc[own["additive"] > 0, "additive"].min() / 2)

    pure = where(pairs, multiplicative=0)
    medians = pairs.groupby(["dataset", "multiplicative", "solver"])["additive"].median().unstack("solver")
    hybrid, rest = medians["hybrid"], medians.drop(columns="hybrid").min(axis=1)
    contested = (hybrid > 0) | (rest > 0)
    lowest = int((hybrid <= rest)[contested].sum())
    worst = where(pure, solver="hybrid")

    def against(solver: str, column: str) -> str:
        return ratio(where(pure, solver=solver), worst, column).factor()

    return Section(
        answer=f"On the queries tried, every hybrid coreset meets the pairs (additive "
        f"{number(worst['additive'].max())}, multiplicative 0) and (0, {number(worst['relative_error'].max())}). It "
        f"needs the least additive error of any method at {lowest} of the {contested.sum()} multiplicative levels "
        "where some method needs any. This is a measurement, not a proof.",
        findings=[
            f"Against {solver}, the hybrid's purely additive error is {against(solver, 'additive')}, "
            f"and its purely multiplicative error {against(solver, 'relative_error')}."
            for solver in looks
            if solver != "hybrid"
        ],
        method="A weak coreset has error at most additive x N + multiplicative x F(q) at every query q, where F is the "
        f"full loss. Here, logistic coresets of {runs['size'].max()} rows, built for the default queries, meet "
        f"{runs['weak_queries'].max():,.0f} random models near and far from the origin and the optimum. A curve that "
        "leaves the bottom of its panel needs no additive error from there on.",
        table=pd.DataFrame(
            {
                "data": dataset,
                "solver": solver,
                "additive alone": typical(own, "additive"),
                "multiplicative alone": typical(own, "relative_error"),
            }
            for (dataset, solver), own in by(pure, ["dataset", "solver"]).items()
        ),
        caption="The two ends of each method's curve of (additive, multiplicative) error pairs.",
    )
