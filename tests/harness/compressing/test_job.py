import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from halver.harness.commands import compress as command
from halver.harness.compressing import job
from halver.harness.files.encoding import table
from halver.solvers import KMeans, Logistic, compress

LOGISTIC = "--loss logistic --target label --size 30"


def run(words):
    return command.main(words.split())


def report():
    return json.loads(Path("r.json").read_text())


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def saved(long_table):
    frame = long_table[::25].round(3).reset_index(drop=True).assign(side=["left", "right", "up"] * 80)
    frame.to_csv("in.csv", index=False)
    return frame


@pytest.fixture
def long_table():
    """Rows sorted by class, then by the first column."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(6000, 3)) * [1, 10, 0.1]
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(label=rng.logistic(size=6000) < X @ [1, 0.1, 5])
    return frame.sort_values(["label", "a"], ignore_index=True).assign(row=range(6000))


def test_one_batch_gives_the_librarys_coreset(saved, capsys):
    assert run(f"in.csv {LOGISTIC} --features a,b --seed 3 --l2 2 --effort low -o out.csv") == 0
    core = compress(saved[["a", "b"]], saved.label, size=30, loss=Logistic(l2=2.0), effort="low", seed=3)
    out = pd.read_csv("out.csv")
    order = np.argsort(core.indices)
    assert out.row.tolist() == saved.row[core.indices[order]].tolist()
    assert out.weight.tolist() == pytest.approx(core.weights[order], rel=1e-12)
    assert "240 rows in, 30 out" in capsys.readouterr().out


def test_the_order_of_columns_does_not_change_the_rows(saved):
    saved.iloc[:, ::-1].to_csv("reversed.csv", index=False)
    assert run(f"in.csv {LOGISTIC} -o 1.csv") == run(f"reversed.csv {LOGISTIC} -o 2.csv") == 0
    first, second = pd.read_csv("1.csv"), pd.read_csv("2.csv")
    assert second[first.columns].equals(first)


@pytest.mark.parametrize(
    ("loss", "batch_values"),
    [*((loss, 10**6) for loss in command.LOSSES), ("logistic", 4000), ("covariance", 4000), ("gaussian-kernel", 4000)],
)
def test_every_loss_beats_a_uniform_sample(loss, batch_values, long_table, monkeypatch):
    monkeypatch.setattr(job, "BATCH_VALUES", batch_values)
    if loss in ("gamma", "quantile"):
        long_table = long_table.assign(label=long_table.label + np.exp(long_table.a))
    long_table.to_parquet("in.parquet")
    more = {"kmeans": "--k 2", "sigmoid": "--l2 0.01", "tweedie": "--power 1.5"}.get(loss, "")
    assert run(f"in.parquet --loss {loss} {more} --target label --size 100 -o out.parquet --report r.json") == 0
    out = pd.read_parquet("out.parquet")
    assert out.drop(columns="weight").equals(long_table.loc[out.row].reset_index(drop=True))
    assert (out.row.nunique(), out.weight.sum()) == (100, pytest.approx(6000))
    figure = "loss_from" if "loss_from_output" in report() else "error_of"
    assert report()[f"{figure}_output"] < report()[f"{figure}_uniform"]


def test_several_files_with_gaps_train_like_the_whole(long_table, monkeypatch, capsys):
    monkeypatch.setattr(job, "BATCH_VALUES", 4000)
    monkeypatch.setattr(table, "BLOCK_VALUES", 1000)
    long_table.loc[::10, "b"] = np.nan
    long_table[:7].to_csv("1.csv", index=False)
    long_table[:0].to_csv("2.csv", index=False)
    long_table[7:].iloc[:, ::-1].to_csv("3.tsv.gz", index=False, sep="\t")
    files = "1.csv 2.csv 3.tsv.gz --ignore row --drop-missing"
    assert run(f"{files} --loss logistic --target label --size 60 -o o.csv --report r.json") == 0
    printed = capsys.readouterr().out
    assert "missing values: 600" in printed
    assert "6,000 rows in, 60 out" in printed

    whole, out = long_table.dropna().assign(weight=1.0), pd.read_csv("o.csv")
    features = ["a", "b", "c"]
    models = [LogisticRegression(tol=1e-8).fit(f[features], f.label, sample_weight=f.weight) for f in (whole, out)]
    best, ours = (log_loss(whole.label, model.predict_proba(whole[features])) for model in models)
    assert ours < 1.001 * best
    assert report()["loss_from_output"] == pytest.approx(ours, rel=1e-4)
    assert report()["loss_from_all_rows"] == pytest.approx(best, rel=1e-4)
    assert not report()["all_rows_is_estimate"]


def test_a_long_tables_own_fit_is_a_stated_estimate(long_table, monkeypatch, capsys):
    monkeypatch.setattr(job, "BATCH_VALUES", 20_000)
    whole = pd.concat([long_table.drop(columns="row"), long_table.drop(columns="row") * [-1, 1, 2, 1]])
    whole.astype(float).to_parquet("in.parquet")
    assert run("in.parquet --loss logistic --target label --size 30 -o o.csv --report r.json") == 0
    X, y = whole[["a", "b", "c"]], whole.label.astype(int)
    best = log_loss(y, LogisticRegression(tol=1e-8).fit(X, y).predict_proba(X))
    assert report()["loss_from_all_rows"] == pytest.approx(best, rel=1e-4)
    assert report()["all_rows_is_estimate"]
    assert "an estimate" in capsys.readouterr().out


def test_dropped_rows_are_counted_by_column_and_by_class(capsys):
    Path("in.csv").write_text("x,z,label\n1,2,a\n2,3,a\n,1,a\n4,4,a\n,,b\n5,,b\n6,NA,b\n7,1,b\n8,1,\n")
    assert run(f"in.csv {LOGISTIC} --drop-missing -o out.csv --report r.json") == 0
    assert report()["dropped"] == {
        "rows": 5,
        "by_column": {"z": 3, "x": 2, "label": 1},
        "by_class": {"a": {"dropped": 1, "of": 4}, "b": {"dropped": 3, "of": 4}},
    }
    printed = capsys.readouterr().out
    assert "By column: 'z' 3, 'x' 2, 'label' 1." in printed
    assert "By class: 'b' 3 of 4 (75%), 'a' 1 of 4 (25%)." in printed


def test_standardizing_matches_the_library_on_scaled_columns(long_table):
    long_table.to_parquet("in.parquet")
    assert (
        run("in.parquet --loss kmeans --k 2 --features a,b --standardize --method sensitivity --size 40 -o o.csv") == 0
    )
    X = long_table[["a", "b"]].to_numpy()
    core = compress((X - X.mean(0)) / X.std(0), size=40, loss=KMeans(k=2), method="sensitivity")
    assert pd.read_csv("o.csv").row.tolist() == sorted(core.indices)


def test_a_file_that_changes_between_passes_is_refused(saved, monkeypatch, capsys):
    def compress_then_edit(*arrays, **options):
        saved[::-1].to_csv("in.csv", index=False)
        return compress(*arrays, **options)

    monkeypatch.setattr(job, "compress", compress_then_edit)
    assert run(f"in.csv {LOGISTIC} -o out.csv") == 2
    assert "changed while" in capsys.readouterr().err


def test_a_pipeline_gives_the_same_rows_with_no_heavy_import(saved):
    script = (
        "import sys; from halver.harness.cli import main; status = main();"
        "assert not {'pandas', 'sklearn', 'dask', 'mlflow', 'hydra', 'matplotlib'} & set(sys.modules); sys.exit(status)"
    )
    words = [sys.executable, "-c", script, "compress", "-", *LOGISTIC.split(), "-o", "-"]
    piped = subprocess.run(words, input=gzip.compress(Path("in.csv").read_bytes()), capture_output=True, check=True)
    assert run(f"in.csv {LOGISTIC} -o out.csv") == 0
    assert piped.stdout == Path("out.csv").read_bytes()
    assert b"240 rows in" in piped.stderr


def test_help_imports_no_array_library():
    script = "import sys, halver.harness.commands.compress; assert not {'numpy', 'pyarrow'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
