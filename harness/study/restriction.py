"""What a restricted query set buys and costs."""

from pathlib import Path

import pandas as pd

from halver.harness.figures.style import curves, panels, styles
from halver.harness.reports.estimates import by, ratio, typical, unpack, where
from halver.harness.study.section import Section

QUESTION = "What does restricting the queries buy inside the ball, and cost outside it?"
SAMPLING = "sampling"


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    runs = runs.assign(built=runs["queries"].where(runs["solver"] != "sensitivity", SAMPLING))
    tested = unpack(runs, "radii", "around")
    sampling, ours = where(tested, built=SAMPLING), tested[tested["built"] != SAMPLING]
    settings, looks = by(ours, ["solver", "dataset"]), styles([SAMPLING, *ours["built"]])
    titles = [f"{solver}, {dataset}" for solver, dataset in settings]
    with panels(figure, titles, x="radius of the tested ball", y="max discrepancy") as axes:
        for panel, ((_, dataset), own) in zip(axes, settings.items(), strict=True):
            curves(panel, pd.concat([where(sampling, dataset=dataset), own]), "radii", "around", looks, series="built")

    small, large = ours["queries.radius"].min(), ours["queries.radius"].max()
    near, far = tested["radii"].min(), tested["radii"].max()

    def trade(solver: str, radius: float, column: str = "around") -> str:
        wide, narrow = (
            where(ours, solver=solver, radii=radius, **{"queries.radius": built}) for built in (large, small)
        )
        return ratio(wide, narrow, column).factor()

    def beside_sampling(solver: str, radius: float, **built: object) -> str:
        return ratio(
            where(sampling, radii=radius), where(ours, solver=solver, radii=radius, **built), "around"
        ).factor()

    return Section(
        answer=f"Built for radius {small:g} and not {large:g}, the hybrid's error is {trade('hybrid', near)} within "
        f"{near:g} of the optimum, and {trade('hybrid', far)} within {far:g}.",
        findings=[
            f"With equal weights, the same restriction leaves it {trade('discrepancy', near)} inside and "
            f"{trade('discrepancy', far)} outside.",
            f"The hybrid's excess training loss is {trade('hybrid', near, 'excess_loss')} for the restriction.",
            f"Far outside its ball, the restricted hybrid's error against sampling's is "
            f"{beside_sampling('hybrid', far, **{'queries.radius': small})}.",
            f"With the default queries, the hybrid's error against sampling's is "
            f"{beside_sampling('hybrid', near, queries='default')} within {near:g}, and "
            f"{beside_sampling('hybrid', far, queries='default')} within {far:g}.",
        ],
        method=f"Logistic coresets of {runs['size'].max()} rows are built for a ball about a pilot fit, and tested on "
        "balls about the full-data optimum. The pilot is itself some way from that optimum.",
        table=pd.DataFrame(
            {"data": dataset, "solver": solver, "built for": built}
            | {f"within {radius:g}": typical(group, "around") for radius, group in by(own, "radii").items()}
            | {"excess loss": typical(own, "excess_loss")}
            for (dataset, solver, built), own in by(tested, ["dataset", "solver", "built"]).items()
        ),
        caption="Max discrepancy on balls about the optimum, by the query set that the coreset was built for.",
    )
