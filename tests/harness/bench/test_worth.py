import pandas as pd
import pytest

from halver.harness.bench import worth


def test_worth_is_read_off_the_uniform_curve(tmp_path):
    losses = [("uniform", 10, 4.0), ("uniform", 100, 2.0), ("hybrid", 10, 1.0), ("hybrid", 10, 2.0)]
    losses += [("rival a", 10, 9.0), ("rival b", 10, 4.2), ("perfect", 10, 0.1)]
    runs = pd.DataFrame(losses, columns=["solver", "size", "test_loss"])
    runs = runs.assign(trainer="t", dataset="d", n=1000, full_test_loss=1.0, status="ok")
    worth.draw(runs, tmp_path)
    found = pd.read_csv(tmp_path / "worth.csv").set_index("solver")["worth"].to_dict()
    assert found == pytest.approx({"hybrid": 10**1.5, "rival": 10**-0.1, "perfect": 100})
    assert "| d | 31.6 | 0.8 | 100.0 |" in (tmp_path / "worth.md").read_text()
    assert (tmp_path / "figures/worth.png").exists()
