"""The figures that every experiment gets unless it names its own: three for each loss, with a panel a setting."""

from itertools import product
from pathlib import Path

import pandas as pd

from halver.harness.figures.style import slugs, styles
from halver.harness.figures.views import placed, view
from halver.harness.records.table import measures, successes

# File name -> (x, y).
VIEWS = {
    "max_discrepancy": ("size", "max_discrepancy"),
    "excess_loss": ("size", "excess_loss"),
    "time": ("build_seconds", "max_discrepancy"),
}


def draw(table: pd.DataFrame, folder: Path) -> None:
    runs = successes(table)
    looks, stems = styles(table["solver"]), slugs(runs["loss"])
    for name, kind in product(VIEWS, ("pdf", "png")):  # An earlier grid's figures would not match this table.
        for old in folder.glob(f"figures/{name}_*.{kind}"):
            old.unlink()
    for loss, of_loss in runs.groupby("loss", sort=False):
        for name, (x, y) in VIEWS.items():
            if y in measures(of_loss):
                path = folder / "figures" / f"{name}_{stems[str(loss)]}"
                view(placed(of_loss, x), x, y, path, looks=looks, heading=str(loss))
