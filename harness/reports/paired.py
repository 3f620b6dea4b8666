"""Solvers compared on one setting at a time, in pairs of runs that share a size and a seed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halver.harness.records.table import ceiling, settings
from halver.harness.reports.estimates import Estimate, by, mean_of_means

SHARES = ("test_accuracy", "full_test_accuracy")  # Positive, but read as differences.


def by_setting(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The runs of each setting, under a title of one line."""
    return dict(list(runs.groupby(settings(runs).str.replace("\n", ", "), sort=False)))


def has_ratios(runs: pd.DataFrame, column: str) -> bool:
    """Whether a measure is compared by ratios of geometric means, and not by differences of means."""
    return column not in SHARES and bool((runs[column].dropna() > 0).all())


def _scores(runs: pd.DataFrame, column: str, *, logs: bool) -> pd.DataFrame:
    """One setting's values: a line for each size and seed, and a column for each solver."""
    values = runs[column].replace(np.inf, ceiling(runs[column]))
    scores = runs.assign(score=np.log(values) if logs else values).dropna(subset="score")
    return scores.groupby(["size", "seed", "solver"], sort=False)["score"].mean().unstack("solver")


def _samples(gaps: pd.Series, runs: pd.DataFrame) -> list[pd.Series]:
    """Independent samples of the gap between two solvers: one for each size, since each size has its own solver seeds.

    Where the seed decides the split, sizes are not independent, and are averaged into one sample. So they are if
    one of them has a single pair of runs, which shows no spread.
    """
    gaps = gaps.dropna()
    if gaps.empty:
        return []
    sizes = [own for _, own in gaps.groupby("size")]
    if min(map(len, sizes)) < 2 or ("split_seed" in runs and runs["split_seed"].nunique() > 1):
        return [gaps.groupby("seed").mean()]
    return sizes


def compare(runs: pd.DataFrame, column: str, pairs: Mapping[str, tuple[str, str]]) -> dict[str, dict[str, Estimate]]:
    """For each setting and each named pair of solvers that met in it, the first's value over (or less) the second's.

    The intervals hold all at once.
    """
    ratios, gaps = has_ratios(runs, column), {}
    for title, own in by_setting(runs).items():
        scores = _scores(own, column, logs=ratios)
        for name, (first, second) in pairs.items():
            if first in scores and second in scores and (gap := _samples(scores[first] - scores[second], own)):
                gaps[title, name] = gap
    found: dict[str, dict[str, Estimate]] = {}
    for (title, name), gap in gaps.items():
        estimate = mean_of_means(gap, comparisons=len(gaps))
        found.setdefault(title, {})[name] = estimate.exponential() if ratios else estimate
    return found


@dataclass(frozen=True)
class Verdict:
    """The solver with the lowest error in a setting, and each rival's error over its own."""

    leader: str
    leads: dict[str, Estimate]

    @property
    def runner_up(self) -> str:
        return min(self.leads, key=lambda rival: self.leads[rival].value)

    @property
    def is_clear(self) -> bool:
        return all(lead.low > 1 for lead in self.leads.values())


def verdicts(runs: pd.DataFrame, column: str) -> dict[str, Verdict]:
    """A verdict on a positive error for each setting in which two solvers met.

    Intervals are corrected for the number of settings. A winner must pass the test against every rival, so their
    number needs no correction. A solver that finished fewer runs than another cannot lead, but can deny it the win.
    """
    groups, found = by_setting(runs.dropna(subset=column)), {}
    for title, own in groups.items():
        scores = _scores(own, column, logs=True)
        finished = scores.count()
        leader = scores.loc[:, finished == finished.max()].mean().idxmin()
        gaps = {rival: _samples(scores[rival] - scores[leader], own) for rival in scores.columns.drop(leader)}
        if leads := {rival: mean_of_means(gap, len(groups)).exponential() for rival, gap in gaps.items() if gap}:
            found[title] = Verdict(str(leader), leads)
    return found


def rows_needed(runs: pd.DataFrame, within: float) -> pd.DataFrame:
    """For each setting, solver and seed, the least size from which the held-out loss stays near the full model's.

    Near is at most the share `within` above it. `rows_needed` is infinite if the largest size, `size`, is not enough.
    """
    lines = []
    for title, of_setting in by_setting(runs.dropna(subset=["test_loss", "full_test_loss"])).items():
        for (solver, seed), own in by(of_setting, ["solver", "seed"]).items():
            sizes, full = own["size"], own["full_test_loss"]
            missed = sizes[own["test_loss"] > full + within * full.abs()]
            needed = min(sizes[sizes > max(missed, default=0)], default=np.inf)
            lines.append({"setting": title, "solver": solver, "seed": seed, "size": sizes.max(), "rows_needed": needed})
    return pd.DataFrame(lines)
