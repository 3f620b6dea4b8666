import csv
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from halver.harness.commands import compress as command

LOGISTIC = "--loss logistic --target label --size 30"


def run(words):
    return command.main(words.split())


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def report():
    return json.loads(Path("r.json").read_text())


@pytest.fixture
def saved(people):
    people.to_csv("in.csv", index=False)
    return people


def test_values_are_written_as_they_were():
    odd = ["007", "1.50", "1e3", " padded ", 'say "hi"', "two\nlines", "cr\rhere", "=1+1", "12345678901234567890", ""]
    table = [["", " x ", "note", "note"]] + [[str(row), f"{row}.10", note, "NA"] for row, note in enumerate(odd)]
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
