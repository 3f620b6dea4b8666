"""Excess training loss beside the samplers: the `classifiers` and `wide` experiments."""

import pandas as pd

from halver.harness.bench.report import Report
from halver.harness.records.table import successes

METHOD = """Each figure is the best sampler's excess training loss over the hybrid's, at the size that heads its column.
For a kernel, excess loss is in proportion to MMD squared. `halver sweep experiment=classifiers` takes medians of 5
seeds on 40,000 rows, and compares uniform, class-stratified, leverage and square-root leverage sampling.
`halver sweep experiment=wide size=128,512 seed=0` takes up to 10,000 rows, and compares uniform and sensitivity
sampling."""

SWEEPS = {
    "Hinge and multi-class losses": ["experiment=classifiers"],
    "Wide rows": ["experiment=wide", "solver=uniform,sensitivity,hybrid", "size=128,512", "seed=0", "measure=[]"],
}
QUICK = ["dataset=mixture", "loss=least_squares", "solver=uniform,hybrid", "rows=256", "size=16", "seed=0"]


def run(report: Report) -> None:
    leads = {title: _leads(report.swept(overrides, quick=QUICK)) for title, overrides in SWEEPS.items()}
    views = [(title, lead.unstack("size", sort=False).reset_index()) for title, lead in leads.items()]
    report.table("sampling", pd.concat(leads.values()).reset_index(), METHOD, *views)


def _leads(table: pd.DataFrame) -> pd.Series:
    groups = successes(table).groupby(["loss", "dataset", "size", "solver"])
    medians = groups["excess_loss"].median().unstack("solver")
    return (medians.drop(columns="hybrid").min(axis=1) / medians["hybrid"]).rename("lead")
