"""Repeated rows under sampling and under discrepancy."""

from pathlib import Path

import pandas as pd

from halver.harness.figures.style import curves, panels, styles
from halver.harness.reports.estimates import average, by, listed, ratio, typical, where
from halver.harness.study.section import Section

QUESTION = "What happens to duplicates under sampling and under discrepancy?"


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    copies = "dataset.copies"
    synthetic, real = runs.dropna(subset=copies), runs[runs[copies].isna()]
    looks = styles(runs["solver"])
    with panels(figure, ["kept rows that repeat another", "max discrepancy"], x="copies of each row") as axes:
        curves(axes[0], synthetic, copies, "repeated_share", looks)
        axes[0].set_yscale("linear")
        axes[0].yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
        curves(axes[1], synthetic, copies, "max_discrepancy", looks)

    distinct, repeated = (
        where(synthetic, **{copies: count}) for count in (synthetic[copies].min(), synthetic[copies].max())
    )

    def wasted(group: pd.DataFrame, solver: str) -> str:
        return f"{average(where(group, solver=solver), 'repeated_share').value:.1%}"

    return Section(
        answer=f"With {synthetic[copies].max():g} copies of each row, repeats take {wasted(repeated, 'sensitivity')} "
        f"of a sensitivity sample, {wasted(repeated, 'discrepancy')} of an equal-weight discrepancy coreset and "
        f"{wasted(repeated, 'hybrid')} of the hybrid's.",
        findings=[
            *(
                f"{solver}: {wasted(repeated, solver)} repeats, and error "
                f"{ratio(where(distinct, solver=solver), where(repeated, solver=solver), 'max_discrepancy').factor()} "
                "compared with rows that are all distinct."
                for solver in looks
            ),
            *(
                f"On {dataset}, repeats are {listed(f'{wasted(own, solver)} for {solver}' for solver in looks)}. "
                "With equal weights, keeping a row twice is the only way to give it twice the weight."
                for dataset, own in by(real, "dataset").items()
            ),
        ],
        method=f"Logistic loss over the unit ball, {runs['size'].max()} of {synthetic['n'].max():,} rows. "
        "A repeat has the features and label of another kept row.",
        table=pd.DataFrame(
            {
                "data": dataset,
                "solver": solver,
                "share repeated": average(own, "repeated_share"),
                "max discrepancy": typical(own, "max_discrepancy"),
            }
            for (dataset, solver), own in by(runs, ["dataset", "solver"]).items()
        ),
        caption="Repeated rows in each coreset, and its error.",
    )
