"""What each part of the hybrid chain contributes."""

from dataclasses import astuple
from pathlib import Path

import pandas as pd

from halver.harness.figures.style import dots, panels, styles
from halver.harness.records.table import ERRORS
from halver.harness.reports.estimates import Estimate, by, listed, ratio, typical, where
from halver.harness.study.section import Section

QUESTION = "Does alternating sensitivity and discrepancy help?"
# What is added -> (the chain without it, the chain with it).
CONTRASTS = {
    "plain alternation, against plain halving": ("plain halving", "plain alternation"),
    "alternation, when both chains carry the residual": ("halving + residual", "alternation + residual"),
    "the alternating schedule in the hybrid, against one opening sample and then halving": (
        "hybrid without alternation",
        "hybrid",
    ),
    "all sensitivity stages in the hybrid": ("hybrid without sensitivity", "hybrid"),
    "the residual in the hybrid": ("hybrid without residual", "hybrid"),
    "swaps in the hybrid": ("hybrid without swaps", "hybrid"),
    "reweighting in the hybrid": ("hybrid without reweighting", "hybrid"),
}


def answer(runs: pd.DataFrame, figure: Path) -> Section:
    errors = {column: runs.dropna(subset=column) for column in ("max_discrepancy", "excess_loss")}
    # Other questions share some of the ball's runs, which moves them up the table. The rest keep the config's order.
    datasets, chains = (list(errors["excess_loss"][axis].unique()) for axis in ("dataset", "solver"))
    gains = {
        column: {
            (chain, dataset): ratio(where(own, solver="sensitivity", dataset=dataset), group, column)
            for (chain, dataset), group in by(own, ["solver", "dataset"]).items()
        }
        for column, own in errors.items()
    }
    looks = styles(datasets)
    titles = ["max discrepancy over the unit ball", "excess loss, default queries"]
    with panels(figure, titles, x="sensitivity sampling's error / the chain's", wide=True, tall=2.3) as axes:
        for panel, own in zip(axes, gains.values(), strict=True):
            panel.axvline(1, color="black", linewidth=0.5)
            for place, dataset in enumerate(datasets):
                shown = {
                    chain: (astuple(own[chain, dataset]), looks[dataset]) for chain in chains if chain != "sensitivity"
                }
                dots(panel, shown, shift=0.7 * ((place + 0.5) / len(datasets) - 0.5))

    def effect(column: str, pair: tuple[str, str], **values: str) -> Estimate:
        without, added = (where(errors[column], solver=chain, **values) for chain in pair)
        return ratio(without, added, column)

    def split(pair: tuple[str, str]) -> str:
        effects = {dataset: effect("max_discrepancy", pair, dataset=dataset) for dataset in datasets}
        helps = [dataset for dataset, each in effects.items() if each.low > 1]
        hurts = [dataset for dataset, each in effects.items() if each.high < 1]
        clauses = [f"{verb} on {listed(names)}" for verb, names in (("helps", helps), ("hurts", hurts)) if names]
        return ", but ".join(clauses) or "makes no clear difference on any table"

    plain, _, schedule, sensitivity, *_ = CONTRASTS.values()
    return Section(
        answer=f"Over the unit ball, plain alternation {split(plain)}. Inside the hybrid, having sensitivity "
        f"stages {split(sensitivity)}; alternating them with halvings, against one opening sample, {split(schedule)}.",
        findings=[
            f"With {name}, max discrepancy is {effect('max_discrepancy', pair).factor()}, "
            f"and excess loss {effect('excess_loss', pair).factor()}."
            for name, pair in CONTRASTS.items()
        ],
        method=f"Logistic loss, {runs['size'].max()} of {runs['n'].max():,} rows. Ratios in the list are pooled over "
        f"{listed(datasets)}; t(k) has Student's tails with k degrees of freedom. Bars are confidence intervals.",
        table=pd.DataFrame(
            {"error": ERRORS[column], "chain": chain}
            | {dataset: typical(where(own, solver=chain, dataset=dataset), column) for dataset in datasets}
            for column, own in errors.items()
            for chain in chains
        ),
        caption="Error of each chain, from light tails to heavy.",
    )
