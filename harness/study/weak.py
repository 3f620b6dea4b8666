"""Additive against multiplicative error."""

from pathlib import Path

import pandas as pd

from halver.harness.figures.style import curves, logarithmic, panels, styles
from halver.harness.reports.estimates import by, number, ratio, typical, unpack, where
from halver.harness.study.section import Section

QUESTION = "Is the hybrid a weak coreset?"


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    runs = where(runs, size=runs["size"].max())
    pairs = unpack(runs, "multiplicative", "additive")
    settings, looks = by(pairs, ["weak_radius", "dataset"]), styles(runs["solver"])
    titles = [f"{dataset}, within {radius:g}" for radius, dataset in settings]
    with panels(figure, titles, x="multiplicative error", y="additive error", across=runs["dataset"].nunique()) as axes:
        for panel, own in zip(axes, settings.values(), strict=True):
            curves(panel, own[own["multiplicative"] > 0], "multiplicative", "additive", looks)
            logarithmic(panel, "x", own["multiplicative"])

    pure = where(pairs, multiplicative=0)
    near, far = pure["weak_radius"].min(), pure["weak_radius"].max()
    medians = pairs.groupby(["weak_radius", "dataset", "multiplicative", "solver"])["additive"].median().unstack()
    contested = medians[medians.max(axis=1) > 0]
    lowest = (contested["hybrid"] <= contested.min(axis=1)).sum()

    def ends(radius: float) -> str:
        worst = where(pure, solver="hybrid", weak_radius=radius)[["additive", "relative_error"]].max()
        return f"({number(worst['additive'])}, 0) and (0, {number(worst['relative_error'])})"

    def against(solver: str, radius: float, column: str) -> str:
        theirs, ours = (where(pure, solver=name, weak_radius=radius) for name in (solver, "hybrid"))
        return ratio(theirs, ours, column).factor()

    return Section(
        answer=f"On the queries tried within radius {near:g}, every hybrid coreset meets the (additive, "
        f"multiplicative) pairs {ends(near)}; within {far:g}, {ends(far)}. No method needs less additive error at "
        f"{lowest} of the {len(contested)} multiplicative levels where some method needs any. This is a measurement, "
        "not a proof.",
        findings=[
            f"Within {radius:g} and against {solver}, the hybrid's purely additive error is "
            f"{against(solver, radius, 'additive')}, and its purely multiplicative error "
            f"{against(solver, radius, 'relative_error')}."
            for radius in (near, far)
            for solver in ("sensitivity", "discrepancy")
        ],
        method=f"A weak coreset has error at most additive x N + multiplicative x F(q) at every query q, where F is "
        f"the full loss. Here, logistic coresets of {runs['size'].max()} rows, built for the default queries, meet up "
        f"to {runs['weak_queries'].max():,.0f} random models within a radius of the origin or the optimum. A curve "
        "that leaves the bottom of its panel needs no additive error from there on.",
        table=pd.DataFrame(
            {
                "radius": f"{radius:g}",
                "data": dataset,
                "solver": solver,
                "additive alone": typical(own, "additive"),
                "multiplicative alone": typical(own, "relative_error"),
            }
            for (radius, dataset, solver), own in by(pure, ["weak_radius", "dataset", "solver"]).items()
        ),
        caption="The two ends of each method's curve of (additive, multiplicative) error pairs.",
    )
