"""Any measure against any axis, field or other measure, with a panel a setting and a line a solver."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from halver.harness.config.run import GROUPS
from halver.harness.errors import ConfigError
from halver.harness.figures.style import curves, panels, text
from halver.harness.records.table import SETTING, TITLES, measures, settings, shown

MAX_COLUMN_PANELS = 8  # More than this would be taller than a page, so they are set four across instead.
PLACE = " x"  # The column of places on the x axis. No measure's name is likely to start with a space.


def placed(runs: pd.DataFrame, x: str) -> pd.DataFrame:
    """The runs with their values of `x` as places, and with labels that no longer tell those values apart.

    So `hybrid(effort=low)` and `hybrid(effort=high)` become one line along `solver.effort`.
    """
    group, _, field = x.partition(".")
    places, labels = runs.get(x), {}
    if group in GROUPS and field:
        detail = rf"(?:(?<=\()|, ){re.escape(field)}=([^,()]*)"
        if places is None:  # A nested field has no column, but the labels show where it was changed.
            places = runs[group].str.extract(detail)[0]
        without = runs[group].str.replace(detail, "", regex=True)
        labels = {group: without.str.replace("(, ", "(").str.removesuffix("()")}
    elif x in SETTING:
        labels = {x: f"each {x}"}
    if places is None or places.isna().all():
        known = ", ".join(runs.dropna(axis="columns", how="all").columns)
        raise ConfigError(f"no run has a value of {x}; choose from {known}")
    numbers = pd.to_numeric(places, errors="coerce")
    numeric = numbers.count() == places.count() and pd.api.types.infer_dtype(places) != "boolean"
    return runs.assign(**{PLACE: numbers if numeric else places.map(shown, na_action="ignore")}, **labels)


def view(runs: pd.DataFrame, x: str, y: str, path: Path, *, looks: dict[str, dict], heading: str) -> bool:
    """Draw `placed` runs, and say whether any had both values. Against another measure, lines follow the size."""
    runs = runs.dropna(subset=y)
    if runs[PLACE].isna().all():
        return False
    along = "size" if x in measures(runs) else ""
    titles = settings(runs, SETTING if along or x == "size" else (*SETTING, "size"))
    groups = dict(list(runs.groupby(titles, sort=False)))
    across = 2 if len(groups) <= MAX_COLUMN_PANELS else 4
    x_label, y_label = (text(TITLES.get(name, name)) for name in (x, y))
    with panels(path, list(groups), x=x_label, y=y_label, across=across, heading=heading) as axes:
        for panel, group in zip(axes, groups.values(), strict=True):
            _panel(panel, group, y, looks, along)
    return True


def _panel(panel: Axes, runs: pd.DataFrame, y: str, looks: dict[str, dict], along: str) -> None:
    """An axis is logarithmic if all its values are positive numbers. Runs without a place are level lines."""
    level, lines = runs[runs[PLACE].isna()], runs.dropna(subset=PLACE)
    names = [] if pd.api.types.is_numeric_dtype(lines[PLACE]) else list(lines[PLACE].unique())
    if names:
        lines = lines.assign(**{PLACE: lines[PLACE].map(names.index).astype(int)})
    for solver, value in level.groupby("solver", sort=False)[y].median().items():
        if np.isfinite(value):
            panel.axhline(value, linestyle="--", **looks[str(solver)])
    if lines.empty:
        return
    curves(panel, lines, PLACE, y, looks, along=along)
    if (lines[PLACE] <= 0).any():
        panel.set_xscale("linear")
    if (runs[y] <= 0).any():
        panel.set_yscale("linear")
    if names:
        panel.set_xticks(range(len(names)), map(text, names), rotation=30, horizontalalignment="right")
    panel.autoscale()
