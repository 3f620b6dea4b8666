"""An experiment's `runs.csv`, one row a run, and the views of it that figures and reports share."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halver.harness.config.run import AXES, GROUPS, RUN_COLUMNS
from halver.harness.errors import ConfigError
from halver.solvers import atomic_write

FORMAT = 1  # Of the table, and of the records and coreset files that it is made from.
TEXT_COLUMNS = ("part", *GROUPS, "status", "reason", "key", "coreset")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # Spreadsheets run a value that starts with one of these.
FLOOR = 1e-16  # Float64's resolution. Smaller errors, zero and negative ones too, are shown at this value.
ERRORS = {"max_discrepancy": "max discrepancy", "excess_loss": "excess loss", "worst_excess_loss": "worst excess loss"}
TITLES = ERRORS | {
    "size": "coreset size",
    "build_seconds": "build time (s)",
    "test_loss": "held-out loss",
    "test_accuracy": "held-out accuracy",
}
INFINITY_ABOVE = 10  # An infinite error is drawn, and compared, at this many times the largest finite one beside it.
SETTING = tuple(axis for axis in AXES if axis not in ("solver", "size", "seed"))  # What compared solvers share.


def write_table(folder: Path, rows: list[dict[str, Any]]) -> None:
    texts = [{_as_text(name): _as_text(value) for name, value in row.items()} for row in rows]
    table = pd.DataFrame(texts, dtype=object)
    for name in ("max_discrepancy", "build_seconds"):
        table[name] = table.get(name)
    last = [name for name in table if "." in name] + ["threads", "solver_seed", "coreset", "key", "format"]
    with atomic_write(folder / "runs.csv") as file:
        table[[name for name in table if name not in last] + last].to_csv(file, index=False)


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def read_table(folder: Path) -> pd.DataFrame:
    path = folder / "runs.csv"
    if not path.is_file():
        raise ConfigError(f"there is no {path}; run the experiment first")
    types = dict.fromkeys(TEXT_COLUMNS, str)
    try:
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""], low_memory=False)
    except ValueError as error:
        raise ConfigError(f"{path} is damaged ({error}); run the experiment again") from error
    if not {*TEXT_COLUMNS, "format"} <= set(table) or (table["format"] != FORMAT).any():
        raise ConfigError(f"{path} is not a run table of format {FORMAT}; run the experiment again")
    return table.fillna(dict.fromkeys(TEXT_COLUMNS, ""))


def successes(table: pd.DataFrame) -> pd.DataFrame:
    """The runs that finished, with errors that a logarithmic axis can show."""
    runs = table[table["status"] == "ok"]
    return runs.assign(**{name: runs[name].astype(float).clip(lower=FLOOR) for name in ERRORS if name in runs})


def measures(table: pd.DataFrame) -> list[str]:
    """The columns that hold a measured number for some run."""
    fields = tuple(f"{group}." for group in GROUPS)
    numbers = table.select_dtypes("number").dropna(axis="columns", how="all")
    return [name for name in numbers if name not in RUN_COLUMNS and not name.startswith(fields)]


def ceiling(values: pd.Series) -> float:
    """What stands for infinity among these values."""
    largest = values[np.isfinite(values)].abs().max()
    return INFINITY_ABOVE * (largest if largest > 0 else 1.0)


def settings(runs: pd.DataFrame, axes: tuple[str, ...] = SETTING) -> pd.Series:
    """A title for each run's setting: its data set, and whatever else varies among the runs on that data set."""
    titles = runs["dataset"].copy()
    for axis in axes[1:]:
        varies = runs.groupby("dataset")[axis].transform("nunique", dropna=False) > 1
        titles = titles.mask(varies, titles + f"\n{axis}=" + runs[axis].map(shown))
    return titles


def shown(value: object) -> str:
    """A value on an axis as text. Only `rows` can be empty."""
    if pd.isna(value):
        return "all"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
