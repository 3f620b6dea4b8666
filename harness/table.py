"""Views of a run table that figures and summaries share."""

import pandas as pd

from halver.harness.config.run import AXES

FLOOR = 1e-16  # Float64's resolution. Smaller errors, zero and negative ones too, are shown at this value.
ERRORS = {"max_discrepancy": "max discrepancy", "excess_loss": "excess loss"}
SETTING = tuple(axis for axis in AXES if axis not in ("solver", "size", "seed"))  # What compared solvers share.


def successes(table: pd.DataFrame) -> pd.DataFrame:
    """The runs that finished, with errors that a logarithmic axis can show."""
    runs = table[table["status"] == "ok"]
    return runs.assign(**{name: runs[name].astype(float).clip(lower=FLOOR) for name in ERRORS if name in runs})


def settings(runs: pd.DataFrame) -> pd.Series:
    """A title for each run's setting: its data set, and whatever else varies among the runs on that data set."""
    titles = runs["dataset"].copy()
    for axis in SETTING[1:]:
        varies = runs.groupby("dataset")[axis].transform("nunique", dropna=False) > 1
        titles = titles.mask(varies, titles + f"\n{axis}=" + runs[axis].map(_plain))
    return titles


def _plain(value: object) -> str:
    return ("all" if pd.isna(value) else f"{value:.15g}") if isinstance(value, float) else str(value)
