import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from halver.harness.bench import frontier, parquet, sampling, workloads
from halver.harness.bench.report import Report
from halver.harness.bench.usage import timed, timed_process
from halver.harness.commands import bench as command

ON_LINUX = sys.platform == "linux"
PAGE = Path(__file__).parents[3] / "docs/performance.md"


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("sampling", "lead"),
        ("frontier", "MMD"),
        ("targets", "time ratio, threads = 1"),
        ("grid", "seconds"),
        ("inputs", "seconds"),
        ("search", "regret"),
        ("learners", "seconds"),
        ("startup", "seconds"),
        ("parquet", "excess loss"),
        ("limits", "% of limit"),
    ],
)
def test_each_benchmark_writes_its_table(name, column, tmp_path, monkeypatch, empty_database):
    if name == "targets":
        pytest.importorskip("statsmodels")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{shutil.copy(empty_database, tmp_path)}")
    (tmp_path / "docs").mkdir()
    page = Path(shutil.copy(PAGE, tmp_path / "docs"))
    assert command.main([name, "--quick", "--out", str(tmp_path), "--page", str(page)]) == 0
    values = pd.read_csv(tmp_path / f"{name}.csv")[column]
    assert len(values) > 1
    assert np.isfinite(values).all()
    text = (tmp_path / f"{name}.md").read_text().removeprefix(f"# {name}\n")
    assert "--quick" in text
    assert (page.parent / f"{name}.png").exists() == (f"({name}.png)" in text) == (name in ("frontier", "grid"))
    start, end = f"<!-- {name} -->\n", f"\n<!-- /{name} -->"
    before, after = PAGE.read_text().partition(start)[0], PAGE.read_text().partition(end)[2]
    assert page.read_text() == before + start + text + end + after


def test_an_unknown_benchmark_is_refused(capsys):
    with pytest.raises(SystemExit):
        command.main(["fronteer"])
    assert "choose from sampling, frontier" in capsys.readouterr().err


def test_the_lead_is_over_the_best_samplers_median():
    errors = {"uniform": [8, 9, 90], "leverage": [1, 6, 7], "hybrid": [1, 2, 30]}
    runs = pd.DataFrame(errors).melt(var_name="solver", value_name="excess_loss")
    assert sampling._leads(runs.assign(loss="l", dataset="d", size=4, status="ok")).tolist() == [3]


def test_a_peer_is_beaten_only_on_both_counts():
    runs = pd.DataFrame(
        [("discrepancy low", 1, 2.0), ("hybrid", 1, 0.1), ("compresspp_g4", 5, 3.0), ("herding", 5, 1.0)],
        columns=["solver", "build_seconds", "upper_bound"],
    ).assign(dataset="d", loss="l", queries="q", trainer="t", rows=9, test_share=0, scale=True, n=9, size=3, kept=3)
    assert frontier._points(runs.assign(status="ok"))["beaten by"].tolist() == ["", "", "discrepancy low", "NONE"]


@pytest.mark.skipif(not ON_LINUX, reason="only Linux can restart a process's peak memory")
def test_peak_memory_is_the_calls_own():
    ballast = np.ones(25 * 10**6)
    timing = timed(lambda: np.ones(10**7).sum(), runs=1)
    assert (timing.result, timing.megabytes) == (10**7, pytest.approx(80, abs=10))
    child = timed_process([sys.executable, "-c", "print(len(b'x' * 50_000_000))"])
    assert child.result == "50000000"
    assert 50 < child.megabytes < ballast.nbytes / 2e6


def test_the_newton_estimate_is_the_excess_loss(tmp_path):
    workloads.write_parquet(tmp_path / "t.parquet", 20_000, parquet.D)
    table = np.column_stack(pq.read_table(tmp_path / "t.parquet").columns)
    X, y = table[:, :-1], table[:, -1]
    rough, best = workloads.exact_fit(X[::2], y[::2], np.full(10_000, 2.0)), workloads.exact_fit(X, y, np.ones(20_000))
    excess = workloads.logistic_objective(X, y, rough) / workloads.logistic_objective(X, y, best) - 1
    assert parquet._excess_loss(tmp_path / "t.parquet", rough) == pytest.approx(excess, rel=0.05)


def test_numbers_are_shown_to_three_digits(tmp_path):
    Report(tmp_path).table("name", pd.DataFrame({"a|b": [12345.6, 0.000123456, None]}), "Method.")
    assert "| a\\|b |\n| --- |\n| 12,346 |\n| 0.000123 |\n|  |\n" in (tmp_path / "name.md").read_text()
