"""The figures that every experiment gets unless it names its own: three for each loss, with a panel a setting."""

from itertools import product
from pathlib import Path

import pandas as pd

from halver.harness.figures.style import curves, panels, slug, styles
from halver.harness.records.table import ERRORS, settings, successes

# File name -> (x, its label, y).
VIEWS = {
    "max_discrepancy": ("size", "coreset size", "max_discrepancy"),
    "excess_loss": ("size", "coreset size", "excess_loss"),
    "time": ("build_seconds", "build time (s)", "max_discrepancy"),
}
MAX_COLUMN_PANELS = 8  # More than this would be taller than a page, so they are set four across instead.


def draw(table: pd.DataFrame, folder: Path) -> None:
    runs = successes(table)
    looks = styles(table["solver"])
    for name, kind in product(VIEWS, ("pdf", "png")):  # An earlier grid's figures would not match this table.
        for old in folder.glob(f"figures/{name}_*.{kind}"):
            old.unlink()
    for loss, of_loss in runs.groupby("loss", sort=False):
        for name, (x, x_label, y) in VIEWS.items():
            if y not in of_loss or (measured := of_loss.dropna(subset=y)).empty:
                continue
            groups = dict(list(measured.groupby(settings(measured), sort=False)))
            path = folder / "figures" / f"{name}_{slug(str(loss))}"
            across = 2 if len(groups) <= MAX_COLUMN_PANELS else 4
            with panels(path, list(groups), x=x_label, y=ERRORS[y], across=across, heading=str(loss)) as axes:
                for panel, group in zip(axes, groups.values(), strict=True):
                    curves(panel, group, x, y, looks, along="" if x == "size" else "size")
