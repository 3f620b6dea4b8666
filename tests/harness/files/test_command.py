import csv
import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from halver.harness.files import command, encoding, job, sources
from halver.solvers import KMeans, Logistic, compress

LOGISTIC = "--loss logistic --target label --size 30"


def run(words):
    return command.main(words.split())


def rows_of(path, **options):
    with Path(path).open(newline="", encoding=options.pop("encoding", "utf-8")) as file:
        return list(csv.reader(file, **options))


def report():
    return json.loads(Path("r.json").read_text())


@pytest.fixture
def saved(people):
    people.to_csv("in.csv", index=False)
    return people


@pytest.fixture
def long_table():
    """Rows sorted by class, then by the first column."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(6000, 3)) * [1, 10, 0.1]
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(label=rng.logistic(size=6000) < X @ [1, 0.1, 5])
    return frame.sort_values(["label", "a"], ignore_index=True).assign(row=range(6000))


def test_one_batch_gives_the_librarys_coreset(saved, capsys):
    assert run(f"in.csv {LOGISTIC} --features age,score --seed 3 --l2 2 --effort low -o out.csv") == 0
    core = compress(saved[["age", "score"]], saved.label, size=30, loss=Logistic(l2=2.0), effort="low", seed=3)
    out = pd.read_csv("out.csv")
    order = np.argsort(core.indices)
    assert out.name.tolist() == saved.name[core.indices[order]].tolist()
    assert out.weight.tolist() == pytest.approx(core.weights[order], rel=1e-12)
    assert "240 rows in, 30 out" in capsys.readouterr().out


def test_the_order_of_columns_does_not_change_the_rows(saved):
    saved.iloc[:, ::-1].to_csv("reversed.csv", index=False)
    assert run(f"in.csv {LOGISTIC} -o 1.csv") == run(f"reversed.csv {LOGISTIC} -o 2.csv") == 0
    first, second = pd.read_csv("1.csv"), pd.read_csv("2.csv")
    assert second[first.columns].equals(first)


def test_values_are_written_as_they_were():
    odd = ["007", "1.50", "1e3", " padded ", 'say "hi"', "two\nlines", "cr\rhere", "=1+1", "12345678901234567890", ""]
    table = [["", " x ", "note", "note"]] + [[str(row), f"{row}.10", cell, "NA"] for row, cell in enumerate(odd)]
    with Path("in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    assert run("in.csv --loss covariance --features x --size 50 -o out.csv --report r.json") == 0
    assert rows_of("out.csv") == [[*row, weight] for row, weight in zip(table, ["weight"] + ["1.0"] * 10, strict=True)]
    assert report()["error_of_output"] == pytest.approx(0, abs=1e-9)


def test_the_output_keeps_the_inputs_conventions(people):
    people.to_csv("in.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    assert run(f"in.csv {LOGISTIC} --encoding cp1252 -o out.csv") == 0
    out = pd.read_csv("out.csv", sep=";", decimal=",", encoding="cp1252")
    assert out.weight.sum() == pytest.approx(240)
    assert len(out.merge(people)) == 30


def test_text_becomes_typed_parquet_where_nothing_is_lost():
    Path("in.csv").write_text("zip,long,n,x,t\n01234,12345678901234567,1,1.5,a\n99999,2,2,2,b\n")
    assert run("in.csv --loss covariance --size 2 -o out.parquet") == 0
    assert pq.read_table("out.parquet").to_pylist()[0] == {
        "zip": "01234", "long": "12345678901234567", "n": 1, "x": 1.5, "t": "a", "weight": 1.0
    }  # fmt: skip


def test_parquet_keeps_its_types(people):
    table = pa.Table.from_pandas(people.astype({"city": "category", "score": "float32"}), preserve_index=False)
    table = table.append_column("id", pa.array(2**62 + np.arange(240))).append_column(
        "my.tags", pa.array([[1, 2]] * 240)
    )
    table = table.append_column("note", pa.array(["u", "v"] * 120, pa.string_view()))
    pq.write_table(table, "in.parquet", row_group_size=70)
    for name in ("out.parquet", "out.tsv.gz"):
        assert run(f"in.parquet {LOGISTIC} --ignore id -o {name}") == 0
    out = pq.read_table("out.parquet").drop_columns("weight")
    assert out.schema.types[:-1] == pq.read_schema("in.parquet").types[:-1]
    assert out.to_pylist() == [table.to_pylist()[value - 2**62] for value in out["id"].to_pylist()]
    assert pd.read_csv("out.tsv.gz", sep="\t").id.tolist() == out["id"].to_pylist()


@pytest.mark.parametrize("loss", command.LOSSES)
@pytest.mark.parametrize("batch_cells", [10**6, 4000])
def test_every_loss_beats_a_uniform_sample(loss, batch_cells, long_table, monkeypatch):
    monkeypatch.setattr(encoding, "BATCH_CELLS", batch_cells)
    long_table.to_parquet("in.parquet")
    more = {"kmeans": "--k 2", "sigmoid": "--l2 0.01"}.get(loss, "")
    assert run(f"in.parquet --loss {loss} {more} --target label --size 100 -o out.parquet --report r.json") == 0
    out = pd.read_parquet("out.parquet")
    assert out.drop(columns="weight").equals(long_table.loc[out.row].reset_index(drop=True))
    assert (out.row.nunique(), out.weight.sum()) == (100, pytest.approx(6000))
    figure = "loss_from" if "loss_from_output" in report() else "error_of"
    assert report()[f"{figure}_output"] < report()[f"{figure}_uniform"]


def test_several_files_with_gaps_train_like_the_whole(long_table, monkeypatch, capsys):
    monkeypatch.setattr(encoding, "BATCH_CELLS", 4000)
    monkeypatch.setattr(sources, "BLOCK_CELLS", 1000)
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
    monkeypatch.setattr(encoding, "BATCH_CELLS", 20_000)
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


@pytest.mark.parametrize("given", ["table", "table/*/*/*.parquet"])
def test_partitioned_parquet_keeps_its_partition_columns(given, people, capsys):
    people = people.assign(city=people.city + "/EU", code=np.where(people.member, "007", "1"))
    people.to_parquet("table", partition_cols=["city", "code"])
    Path("table/_SUCCESS").touch()
    words = f"{' '.join(map(str, Path().glob(given)))} --loss logistic --target label --size 240"
    assert run(f"{words} -o out.parquet --report r.json") == 0
    assert len(pd.read_parquet("out.parquet").merge(people)) == 240
    assert report()["text_features"] == {"city": ["Paris/EU", "Washington, DC/EU", "Zürich/EU"]}
    if given == "table":
        assert run(f"{words} -o table/out.parquet") == 2
        assert "inside an input folder" in capsys.readouterr().err


def test_libsvm_is_written_as_a_table(capsys):
    Path("in.txt").write_text("+1 1:0.5 3:2\n-1 2:1\n")
    assert run("in.txt --loss logistic --size 2 -o out.csv") == 0
    assert rows_of("out.csv") == [
        ["label", "feature1", "feature2", "feature3", "weight"],
        ["1", "0.5", "0", "2", "1.0"],
        ["-1", "0", "1", "0", "1.0"],
    ]
    assert "LIBSVM" in capsys.readouterr().out


def test_standardizing_matches_the_library_on_scaled_columns(long_table):
    long_table.to_parquet("in.parquet")
    assert (
        run("in.parquet --loss kmeans --k 2 --features a,b --standardize --method sensitivity --size 40 -o o.csv") == 0
    )
    X = long_table[["a", "b"]].to_numpy()
    core = compress((X - X.mean(0)) / X.std(0), size=40, loss=KMeans(k=2), method="sensitivity")
    assert pd.read_csv("o.csv").row.tolist() == sorted(core.indices)


def test_a_weight_column_is_replaced_only_if_it_holds_the_weights(saved, capsys):
    assert run(f"in.csv {LOGISTIC} -o once.csv") == 0
    again = "once.csv --loss logistic --target label --ignore name --size 10 -o twice.csv"
    assert run(again) == 2
    assert "--weights weight" in capsys.readouterr().err
    assert run(f"{again} --weights weight") == 0
    assert list(pd.read_csv("twice.csv")) == [*saved, "weight"]
    assert pd.read_csv("twice.csv").weight.sum() == pytest.approx(240)
    assert run(f"{again} --weight-name share") == 0
    assert list(pd.read_csv("twice.csv")) == [*saved, "weight", "share"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("in.csv -o in.csv", "is an input"),
        ("in.csv -o link.csv", "is an input"),
        ("in.csv -o out.xlsx", "must end in"),
        ("in.csv -o nowhere/out.csv", "folder does not exist"),
        ("absent.csv -o out.csv", "absent.csv: No such file"),
        (". -o ../out.csv --report ../r.json", "must hold only Parquet files"),
        ("in.csv -o out.csv --report in.csv", "must end in .json"),
        ("in.csv -o out.csv --report nowhere/r.json", "folder does not exist"),
        ("in.csv link.csv -o out.csv", "named twice"),
        ("in.csv other.csv -o out.csv", "different columns"),
        ("other.csv --drop-missing -o out.csv", "every row has a missing value"),
        ("in.csv --l2 -1 -o out.csv", "l2 must be"),
        ("in.csv --encoding klingon -o out.csv", "unknown text encoding"),
    ],
)
def test_a_refusal_changes_no_file(words, message, saved, capsys):
    Path("link.csv").symlink_to("in.csv")
    Path("other.csv").write_text("x,z,label\n1,,a\n,2,b\n")
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(f"--report r.json {words} {LOGISTIC}") == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_write_leaves_the_earlier_output(saved, monkeypatch, capsys):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    assert run(f"in.csv {LOGISTIC} -o out.csv") == 2
    assert "No space left" in capsys.readouterr().err
    assert (Path("out.csv").read_text(), len(list(Path().iterdir()))) == ("earlier", 2)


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
    assert list(csv.reader(io.StringIO(piped.stdout.decode()))) == rows_of("out.csv")
    assert b"240 rows in" in piped.stderr


def test_help_imports_no_array_library():
    script = "import sys, halver.harness.files.command; assert not {'numpy', 'pyarrow'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
