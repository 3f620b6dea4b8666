"""Wide features that are mostly zero: text with many levels, and LIBSVM files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from halver.harness.cluster.profile import Profile
from halver.harness.commands.compress import main
from halver.harness.compressing import job


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(words):
    assert main(f"{words} -o out.csv --report r.json".split()) == 0
    return pd.read_csv("out.csv"), json.loads(Path("r.json").read_text())


def words(width):
    """Counts of a few words a row, and labels that follow from the commonest."""
    rng = np.random.default_rng(0)
    columns = np.append(rng.zipf(1.7, 5999) % width, width - 1)
    X = sparse.csr_array((np.ones(6000), (np.arange(6000, dtype=np.int32) // 4, columns.astype(np.int32))))
    return X, (rng.logistic(size=1500) < X[:, [1, 2]] @ [1, -2]).astype(int)


@pytest.mark.parametrize(("more", "batch_values"), [("", 10**6), ("--standardize", 6000)])
def test_a_linear_model_uses_many_levels_if_they_recur(more, batch_values, monkeypatch):
    monkeypatch.setattr(job, "BATCH_VALUES", batch_values)
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=4000), rng.integers(260, size=4000)
    frame = pd.DataFrame({"x": 50 + x, "shop": [f"s{s}" for s in shop], "buyer": [f"b{i // 9}" for i in range(4000)]})
    frame.assign(y=rng.logistic(size=4000) < x + shop % 3 - 1).to_csv("in.csv", index=False)
    _, report = run(f"in.csv --loss logistic --target y --size 800 {more}")
    assert len(report["text_features"]["shop"]) == 260 and report["unused"] == {"buyer": "text with over 400 levels"}
    best = report["loss_from_all_rows"]
    assert abs(report["loss_from_output"] - best) < (report["loss_from_uniform"] - best) / 10


def test_other_losses_and_a_given_limit_leave_many_levels_out():
    pd.DataFrame({"x": np.arange(1500) % 7, "shop": [f"s{i % 101}" for i in range(1500)], "y": 1.5}).to_csv("in.csv")
    for options in ("--loss covariance", "--loss least-squares --max-levels 100"):
        assert "shop" in run(f"in.csv --target y --size 200 {options}")[1]["unused"]


@pytest.mark.parametrize("options", ["--loss logistic", "--loss logistic --standardize", "--loss covariance"])
def test_packed_libsvm_features_are_written_as_a_table(options):
    X, y = words(300)
    dump_svmlight_file(X, np.arange(1500) if "covariance" in options else y, "in.txt", zero_based=False)
    out, report = run(f"in.txt {options} --size 50")
    assert list(out) == ["label", *(f"feature{index}" for index in range(1, 301)), "weight"]
    assert {tuple(row) for row in out.iloc[:, 1:-1].to_numpy()} <= {tuple(row) for row in X.toarray()}
    if "standardize" in options:
        assert report["standardized"]["features"]["scale"][2] == pytest.approx(X.toarray()[:, 1].std())


def test_very_many_libsvm_features_stay_text(capsys):
    X, y = words(50_000)
    dump_svmlight_file(X, y, "in.txt")
    out, report = run("in.txt --loss logistic --size 200")
    written = {f"{row.label} {row.features.replace('.0', '')}" for row in out.itertuples()}
    assert written <= set(Path("in.txt").read_text().splitlines())
    assert report["loss_from_output"] < report["loss_from_uniform"]
    assert main(["in.txt", "--loss", "covariance", "--size", "9", "-o", "out.csv"]) == 2
    assert "50,000 features; over 5,000 need a linear model" in capsys.readouterr().err


def test_a_sparse_profile_is_the_dense_one():
    rng = np.random.default_rng(0)
    X, weights = np.c_[rng.poisson(0.3, (50, 2)), 1.7e9 + rng.random(50), np.zeros(50), np.ones(50)], rng.random(50)
    thin, dense = (Profile.of(rows, weights, rng) for rows in (sparse.csr_array(X), X))
    assert thin.mean == pytest.approx(dense.mean) and thin.scale == pytest.approx(dense.scale)
