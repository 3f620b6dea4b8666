"""One pass against all rows at hand."""

from pathlib import Path

import numpy as np
import pandas as pd

from halver.harness.figures.style import curves, panels, styles
from halver.harness.reports.estimates import Estimate, by, listed, number, ratio, typical, where
from halver.harness.study.section import Section

QUESTION = "What does streaming cost against offline, in error and memory?"


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    offline, streamed = runs[runs["rows_held"].isna()], runs.dropna(subset="rows_held")
    streamed = streamed.assign(solver=streamed["solver"].str.partition(",")[0])
    orders, looks = by(streamed, "solver.order"), styles([*offline["solver"], *streamed["solver"]])
    titles = [*(f"max discrepancy, {order}" for order in orders), "most rows held"]
    with panels(figure, titles, x="rows in the stream", across=len(titles), tall=1.2) as axes:
        for panel, own in zip(axes, orders.values(), strict=False):
            curves(panel, pd.concat([offline, own]), "n", "max_discrepancy", looks)
        curves(axes[-1], streamed, "n", "rows_held", looks)
        axes[-1].set(yscale="linear", ylim=(0, None))

    longest = runs["n"].max()

    def cost(rival: str, form: str, **order: str) -> Estimate:
        return ratio(
            where(offline, solver=rival, n=longest), where(streamed, solver=form, n=longest, **order), "max_discrepancy"
        )

    def held(form: str) -> str:
        return f"{where(streamed, solver=form, n=longest)['rows_held'].max():,.0f}"

    def growth(own: pd.DataFrame) -> str:
        return number(np.polyfit(np.log2(own["n"]), own["rows_held"], 1)[0]) if own["n"].nunique() > 1 else "n/a"

    shuffled, in_order = ({"solver.order": order} for order in ("shuffled", "sorted"))
    return Section(
        answer=f"On {longest:,} rows, the hybrid sketch holds at most {held('hybrid sketch')}. Against the offline "
        f"hybrid, its error is {cost('hybrid', 'hybrid sketch', **shuffled).factor()} on a shuffled stream and "
        f"{cost('hybrid', 'hybrid sketch', **in_order).factor()} on a sorted one.",
        findings=[
            f"{form}: holds at most {held(form)} rows, about {growth(own)} more for each doubling of the stream. "
            f"Against offline sensitivity sampling, its error is {cost('sensitivity', form, **shuffled).factor()} "
            f"shuffled and {cost('sensitivity', form, **in_order).factor()} sorted."
            for form, own in by(streamed, "solver").items()
        ],
        method=f"Logistic loss over the unit ball on {listed(runs['dataset'].unique())}, {runs['size'].max()} rows "
        f"out, in batches of {streamed['solver.batch'].max():,.0f}. A sorted stream arrives class by class, in the "
        "order of its first column. The deterministic and randomised sketches are Karnin and Liberty's.",
        table=pd.DataFrame(
            {
                "rows": n,
                "solver": solver,
                "max discrepancy": typical(own, "max_discrepancy"),
                "most rows held": int(own["rows_held"].fillna(n).max()),
                "seconds": typical(own, "build_seconds"),
            }
            for (n, solver), own in by(runs.sort_values("n", kind="stable"), ["n", "solver"]).items()
        ),
        caption="Sketches against offline compression.",
    )
