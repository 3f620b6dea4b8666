"""The sign solvers, alone."""

from dataclasses import astuple
from pathlib import Path

import pandas as pd

from halver.harness.figures.style import curves, dots, panels, styles
from halver.harness.reports.estimates import by, listed, number, ratio, typical, where
from halver.harness.study.section import Section

QUESTION = "Which sign solver gives the least discrepancy for its time, and how far is each from the optimum?"
OPTIMUM = "exhaustive"


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    runs = runs.assign(vectors=2 * runs["size"])
    tiny = where(runs, size=where(runs, solver=OPTIMUM)["size"].max())
    large = where(runs, size=runs["size"].max())
    few, many = tiny["vectors"].iloc[0], large["vectors"].iloc[0]
    gaps = {
        solver: ratio(own, where(tiny, solver=OPTIMUM), "signed_norm") for solver, own in by(tiny, "solver").items()
    }
    del gaps[OPTIMUM]
    norms = {solver: typical(own, "signed_norm") for solver, own in by(large, "solver").items()}
    times = {solver: typical(own, "sign_seconds") for solver, own in by(large, "solver").items()}

    datasets, looks = by(runs[runs["solver"] != OPTIMUM], "dataset"), styles(gaps)
    with panels(figure, [*datasets, f"{few} vectors"], across=len(datasets) + 1, tall=1.2) as axes:
        for panel, own in zip(axes, datasets.values(), strict=False):
            curves(panel, own, "sign_seconds", "signed_norm", looks, along="size")
            panel.set(xlabel=f"time (s), from {few} to {many:,} vectors", ylabel="norm of the signed sum")
        dots(axes[-1], {solver: (astuple(gap), looks[solver]) for solver, gap in gaps.items()})
        axes[-1].set_xlabel("norm / exact optimum")

    best, nearest = (min(each, key=lambda solver: each[solver].value) for each in (norms, gaps))
    frontier = [
        solver
        for solver in sorted(norms, key=lambda solver: times[solver].value)
        if not any(
            norms[other].value < norms[solver].value and times[other].value < times[solver].value for other in norms
        )
    ]
    return Section(
        answer=f"On {many:,} vectors, {best} gives the least discrepancy, {norms[best]}, in "
        f"{number(1000 * times[best].value)} ms. On {few} vectors, {nearest} is nearest the optimum, at "
        f"{gaps[nearest]} times it.",
        findings=[
            f"From fastest to slowest, those that no other beats on both time and discrepancy are {listed(frontier)}.",
            *(
                f"{solver}: {number(norms[solver].value)} in {number(1000 * times[solver].value)} ms; "
                f"{gap} times the optimum on tiny inputs."
                for solver, gap in gaps.items()
            ),
        ],
        method="Each solver signs the Gaussian kernel's unit feature vectors of the same random rows, given their Gram "
        "matrix. The pairing of near neighbours that a compactor adds is left out.",
        table=pd.DataFrame(
            {
                "solver": solver,
                f"norm, {many} vectors": norms[solver],
                "seconds": times[solver],
                f"norm / optimum, {few} vectors": gap,
            }
            for solver, gap in gaps.items()
        ),
        caption="Norm of the signed sum, and the time to find the signs.",
    )
