import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from halver.harness.errors import ConfigError
from halver.harness.figures.standard import draw
from halver.harness.figures.style import curves, styles
from halver.harness.records.table import FORMAT, read_table, settings, write_table
from halver.harness.reports.standings import standings

SETTING = {"loss": "logistic", "queries": "default", "trainer": "exact", "rows": None, "test_share": 0.2, "scale": True}


@pytest.fixture
def rows():
    return [
        {"part": "main", "dataset": dataset, "solver": solver, "size": size, "seed": seed, **SETTING}
        | {
            "status": "ok",
            "reason": "",
            "max_discrepancy": error / size,
            "build_seconds": size / 1000,
            "excess_loss": 0,
        }
        | {"threads": 1, "solver_seed": 0, "coreset": "012", "key": "1e5", "format": FORMAT}
        for dataset in ("NA", r"=$\cost$")
        for solver, error in (("uniform", 8), ("mine", 1), ("theirs", 2))
        for size in (10, 100)
        for seed in (0, 1)
    ]


def stored(rows, folder):
    write_table(folder, rows)
    return read_table(folder)


def test_the_winner_and_its_leads(rows, tmp_path):
    rows[0] |= {"status": "failed", "reason": "no luck", "max_discrepancy": None}
    report = standings(stored(rows, tmp_path))
    assert "logistic max discrepancy mine 4/4 2x 8x" in " ".join(report.split())
    assert "1 failed (uniform): no luck" in report


def test_users_text_stays_text_in_the_table_and_in_figures(rows, tmp_path):
    table = stored(rows, tmp_path)
    assert list(table["dataset"].unique()) == ["NA", r"'=$\cost$"]
    assert set(table["key"]) == {"1e5"}
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/time_hinge.png").touch()  # From an earlier grid.
    draw(table, tmp_path)
    views = ("max_discrepancy", "excess_loss", "time")
    expected = {f"{view}_logistic.{kind}" for view in views for kind in ("pdf", "png")}
    assert {path.name for path in (tmp_path / "figures").iterdir()} == expected


def test_an_infinite_error_is_drawn_above_the_rest_and_counted(rows, tmp_path):
    for row in rows:
        lost_a_class = row["solver"] == "uniform" and (row["size"] == 10 or row["seed"] == 0)
        row["excess_loss"] = np.inf if lost_a_class else 0.5
    table, axes = stored(rows, tmp_path), Figure().add_subplot()
    curves(axes, table, "size", "excess_loss", styles(table["solver"]))
    lines = {line.get_label(): list(line.get_ydata()) for line in axes.lines}
    assert (lines["uniform"], lines["infinite"], lines["mine"]) == ([5, 5], [5, 5], [0.5, 0.5])
    assert axes.get_ylim()[1] > 5
    assert "6 with infinite excess loss (uniform)" in standings(table)


def test_runs_in_different_settings_never_share_a_panel(rows):
    table = pd.DataFrame([*rows, rows[0] | {"rows": 500}])
    assert set(settings(table)) == {"NA\nrows=all", "NA\nrows=500", r"=$\cost$"}


def test_a_table_of_another_format_is_refused(rows, tmp_path):
    with pytest.raises(ConfigError, match="not a run table of format"):
        stored([rows[0] | {"format": FORMAT + 1}], tmp_path)
