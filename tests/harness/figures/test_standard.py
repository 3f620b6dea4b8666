import numpy as np
from matplotlib.figure import Figure

from halver.harness.figures.standard import draw
from halver.harness.figures.style import curves, styles
from halver.harness.reports.standings import standings


def test_users_text_stays_text_in_the_table_and_in_figures(run_rows, stored, tmp_path):
    table = stored(run_rows)
    assert list(table["dataset"].unique()) == ["NA", r"'=$\cost$"]
    assert set(table["key"]) == {"1e5"}
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/time_hinge.png").touch()  # From an earlier grid.
    draw(table, tmp_path)
    views = ("max_discrepancy", "excess_loss", "time")
    expected = {f"{view}_logistic.{kind}" for view in views for kind in ("pdf", "png")}
    assert {path.name for path in (tmp_path / "figures").iterdir()} == expected


def test_an_infinite_error_is_drawn_above_the_rest_and_counted(run_rows, stored):
    for row in run_rows:
        lost_a_class = row["solver"] == "uniform" and (row["size"] == 10 or row["seed"] == 0)
        row["excess_loss"] = np.inf if lost_a_class else 0.5
    table, axes = stored(run_rows), Figure().add_subplot()
    curves(axes, table, "size", "excess_loss", styles(table["solver"]))
    lines = {line.get_label(): list(line.get_ydata()) for line in axes.lines}
    assert (lines["uniform"], lines["infinite"], lines["mine"]) == ([5, 5], [5, 5], [0.5, 0.5])
    assert axes.get_ylim()[1] > 5
    assert "6 with infinite excess loss (uniform)" in standings(table)
