"""Estimates with confidence intervals over seeds, and verdicts that follow from them."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t

from halver.harness.records.table import FLOOR

CONFIDENCE = 0.95


def number(value: float) -> str:
    """Two or three significant digits, without an exponent where that is as short."""
    if not np.isfinite(value):
        return "n/a" if np.isnan(value) else str(value)
    if value and not 1e-3 <= abs(value) < 1e5:
        return f"{value:.1e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    if abs(value) >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:#.2g}" if abs(value) < 1 else f"{value:#.3g}"


@dataclass(frozen=True)
class Estimate:
    """A value and its Student's t interval. With one seed there is no interval, and so no verdict."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{number(self.value)} [{number(self.low)}, {number(self.high)}]"

    def factor(self) -> str:
        """A ratio (rival's error) / (ours), in words that say how ours compares. The whole interval must agree."""
        if self.low > 1:
            return f"{self} times lower"
        if self.high < 1:
            return f"{Estimate(1 / self.value, 1 / self.high, 1 / self.low)} times higher"
        return f"not clearly different (lower by a factor of {self})"


def mean(by_seed: pd.Series) -> Estimate:
    values = by_seed.dropna()
    centre = values.mean()
    half = t.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * values.sem() if len(values) > 1 else np.nan
    return Estimate(centre, centre - half, centre + half)


def _exponential(logs: Estimate) -> Estimate:
    return Estimate(*np.exp([logs.value, logs.low, logs.high]))


def _logs(runs: pd.DataFrame, column: str) -> pd.Series:
    """One value a seed: the mean logarithm over whatever settings `runs` spans."""
    return np.log(runs[column].astype(float).clip(lower=FLOOR)).groupby(runs["seed"].to_numpy()).mean()


def average(runs: pd.DataFrame, column: str) -> Estimate:
    """The arithmetic mean."""
    return mean(runs.groupby("seed")[column].mean())


def typical(runs: pd.DataFrame, column: str) -> Estimate:
    """The geometric mean."""
    return _exponential(mean(_logs(runs, column)))


def ratio(top: pd.DataFrame, bottom: pd.DataFrame, column: str) -> Estimate:
    """The ratio of geometric means, paired by seed."""
    return _exponential(mean(_logs(top, column) - _logs(bottom, column)))


def slope(runs: pd.DataFrame, x: str, y: str) -> Estimate:
    """The least-squares slope of log y on log x, fitted for each seed."""
    logs = np.log(runs[[x, y]].astype(float).clip(lower=FLOOR))
    seeds = [own for _, own in logs.groupby(runs["seed"].to_numpy()) if own[x].nunique() > 1]
    return mean(pd.Series([np.polyfit(own[x], own[y], 1)[0] for own in seeds], dtype=float))


class Unanswerable(Exception):
    """The table lacks runs that a question needs."""


def where(runs: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The runs with these values in these columns. There must be some."""
    for column, value in values.items():
        runs = runs[runs[column] == value]
    if runs.empty:
        raise Unanswerable(", ".join(f"{column} {value}" for column, value in values.items()))
    return runs


def by(runs: pd.DataFrame, columns: str | list[str]) -> dict[Any, pd.DataFrame]:
    """Groups in the order of the config."""
    return dict(list(runs.groupby(columns, sort=False)))


def unpack(runs: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """One line for each position in columns that hold lists of the same length."""
    lists = {column: runs[column].map(json.loads) for column in columns}
    return runs.assign(**lists).explode(list(columns), ignore_index=True).astype(dict.fromkeys(columns, float))


def how_often(count: int, cases: int) -> str:
    if count > cases / 2:
        return "Mostly"
    return "Sometimes" if count else "No"


def listed(names: Any) -> str:
    """ "a", "a and b" or "a, b and c"."""
    *first, last = [str(name) for name in names] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last
