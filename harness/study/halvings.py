"""Error against the number of halvings."""

from pathlib import Path

import numpy as np
import pandas as pd

from halver.harness.figures.style import curves, panels, styles
from halver.harness.reports.estimates import Estimate, by, number, ratio, slope, typical, where
from halver.harness.study.section import Section

QUESTION = "How does error grow with the number of halvings, against the linear bound?"


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    runs = runs.assign(halvings=np.log2(runs["n"] / runs["size"]), shrinkage=runs["n"] / runs["size"])
    first, last = runs["halvings"].min(), runs["halvings"].max()
    settings, looks = by(runs, ["loss", "dataset"]), styles(runs["solver"])
    titles = [f"{loss}, {dataset}" for loss, dataset in settings]
    with panels(figure, titles, x="halvings H", y="max discrepancy") as axes:
        for panel, own in zip(axes, settings.values(), strict=True):
            steps = np.sort(own["halvings"].unique())
            for solver, line in by(own, "solver").items():
                start = where(line, halvings=first)["max_discrepancy"].median()
                panel.plot(steps, start * steps / first, "--", color=looks[solver]["color"], lw=0.7)
            curves(panel, own, "halvings", "max_discrepancy", looks)
            panel.plot([], [], "k--", lw=0.7, label="H x first error")
            panel.set(xscale="linear", xticks=steps)

    rows, overshoots, growths = [], [], []
    for (loss, dataset, solver), line in by(runs, ["loss", "dataset", "solver"]).items():
        start = where(line, halvings=first)
        bound = start.assign(max_discrepancy=start["max_discrepancy"] * last / first)
        overshoots.append(ratio(where(line, halvings=last), bound, "max_discrepancy"))
        power = slope(line, "shrinkage", "max_discrepancy")
        growths.append(Estimate(2**power.value, 2**power.low, 2**power.high))
        rows.append(
            {
                "loss": loss,
                "data": dataset,
                "solver": solver,
                "first error": typical(start, "max_discrepancy"),
                "growth per halving": growths[-1],
                "last error / linear bound": overshoots[-1],
            }
        )
    broken = sum(each.low > 1 for each in overshoots)
    verdict = "Faster than linearly" if broken > len(rows) / 2 else "Mostly within the linear bound"
    factors = [each.value for each in growths]
    plain, carried = (where(runs, halvings=last, solver=name) for name in ("plain halving", "halving + residual"))
    return Section(
        answer=f"{verdict}: each halving multiplies the error by {number(min(factors))} to {number(max(factors))}. "
        f"After H = {last:g} it is clearly above H times the first halving's in {broken} of {len(rows)} cases.",
        findings=[
            f"The last error is {number(min(each.value for each in overshoots))} to "
            f"{number(max(each.value for each in overshoots))} times the linear bound. That bound takes one relative "
            "discrepancy for every level; a signed sum that stays constant as the set shrinks gives a factor of 2 "
            "instead.",
            "Against plain greedy halving, pairing neighbours and carrying the residual leaves the last error "
            f"{ratio(plain, carried, 'max_discrepancy').factor()}.",
        ],
        method=f"{runs['n'].max():,} rows are halved H times with no swaps or reweighting.",
        table=pd.DataFrame(rows),
        caption=f"Max discrepancy under repeated halving, up to H = {last:g}.",
    )
