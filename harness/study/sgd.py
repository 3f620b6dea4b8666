"""Equal against unequal weights under stochastic gradient descent."""

from dataclasses import astuple
from itertools import product
from pathlib import Path

import pandas as pd

from halver.harness.figures.style import dots, panels, styles
from halver.harness.reports.estimates import Estimate, by, how_often, listed, number, ratio, typical, where
from halver.harness.study.section import Section

QUESTION = "Do equal weights train better under SGD?"
# Trainer -> (its name in the report, the column that judges it, that column's name).
MODELS = {
    "exact": ("linear, exact", "excess_loss", "excess loss"),
    "sgd": ("linear, SGD", "excess_loss", "excess loss"),
    "mlp": ("network, SGD", "test_loss", "held-out loss"),
}
PAIRS = (("discrepancy", "hybrid"), ("uniform", "sensitivity"))  # Equal weights, and the weighted counterpart.


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    kinds = runs["trainer"].str.extract(r"^(\w+)", expand=False)
    tuned = {
        kind: _at_best_rate(where(runs.assign(kind=kinds), kind=kind), column)
        for kind, (_, column, _) in MODELS.items()
    }
    datasets, looks = list(runs["dataset"].unique()), styles(runs["solver"])
    titles = [f"{name}: {dataset}" for name, _, _ in MODELS.values() for dataset in datasets]
    with panels(figure, titles, across=len(datasets), tall=0.75) as axes:
        for panel, (kind, dataset) in zip(axes, product(MODELS, datasets), strict=True):
            _, column, label = MODELS[kind]
            groups = by(where(tuned[kind], dataset=dataset), "solver")
            dots(panel, {solver: (astuple(typical(own, column)), looks[solver]) for solver, own in groups.items()})
            panel.set_xlabel(label)

    def gain(kind: str, pair: tuple[str, str], **values: str) -> Estimate:
        equal, weighted = (where(tuned[kind], solver=solver, **values) for solver in pair)
        return ratio(weighted, equal, MODELS[kind][1])

    cases = [gain(kind, pair, dataset=dataset) for kind in ("sgd", "mlp") for pair in PAIRS for dataset in datasets]
    better, worse = sum(each.low > 1 for each in cases), sum(each.high < 1 for each in cases)
    verdict = how_often(better, len(cases)) if better or worse else "No sign of it"
    exact, stochastic = (where(tuned[kind], solver="hybrid") for kind in ("exact", "sgd"))
    spreads = [f"{number(own['weight_spread'].mean())} for {solver}" for solver, own in by(runs, "solver").items()]
    return Section(
        answer=f"{verdict}: of {len(cases)} comparisons under SGD, equal weights clearly win {better} and clearly lose "
        f"{worse}.",
        findings=[
            *(
                f"{name}: "
                + "; ".join(f"{pair[0]}'s {label} against {pair[1]}'s is {gain(kind, pair).factor()}" for pair in PAIRS)
                + "."
                for kind, (name, _, label) in MODELS.items()
            ),
            "Trained by SGD and not exactly, the hybrid's linear model has excess loss "
            f"{ratio(exact, stochastic, 'excess_loss').factor()}.",
            f"The weights' coefficient of variation is {listed(spreads)}.",
        ],
        method=f"Coresets of {runs['size'].max()} rows are built for the logistic loss, also for the network, which "
        "has one hidden layer. Rows are visited equally often and weights scale their steps. Each method and data set "
        "gets the best of the step sizes tried, judged by the error shown. The exact fit shows how much of a gap is "
        "the coreset's own. Bars are confidence intervals.",
        table=pd.DataFrame(
            {"model": name, "error": label, "data": dataset}
            | {solver: typical(group, column) for solver, group in by(own, "solver").items()}
            for kind, (name, column, label) in MODELS.items()
            for dataset, own in by(tuned[kind], "dataset").items()
        ),
        caption="Training on equal-weight coresets (uniform, discrepancy) and weighted ones (sensitivity, hybrid).",
    )


def _at_best_rate(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    groups = by(runs, ["dataset", "solver"]).values()
    return pd.concat(where(own, trainer=own.groupby("trainer")[column].median().idxmin()) for own in groups)
