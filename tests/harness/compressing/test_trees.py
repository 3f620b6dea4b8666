"""The command under `--loss trees`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from halver.harness.commands.compress import main
from halver.harness.compressing import job


@pytest.fixture
def homes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, n = np.random.default_rng(0), 1500
    frame = pd.DataFrame({"age": rng.integers(20, size=n).astype(float), "town": rng.choice(["Ely", "Bath", "Rye"], n)})
    frame["price"] = (50 * ((frame.town == "Ely") != (frame.age > 9)) + rng.integers(60, size=n)).astype(int)
    frame["sold"] = np.where(frame.price > 45, "yes", "no")
    frame["grade"] = frame.price // 40
    frame.loc[::9, "age"], frame.loc[::11, "town"] = np.nan, None
    frame.to_csv("in.csv", index=False)
    return frame


def run(words):
    status = main(f"in.csv --loss trees --features age,town --effort low -o out.csv --report r.json {words}".split())
    return status or json.loads(Path("r.json").read_text())


def test_missing_values_and_text_are_taken_as_they_are(homes, capsys):
    report, out = run("--target sold --size 80"), pd.read_csv("out.csv")
    assert len(out.merge(homes.drop_duplicates())) == len(out) == 80
    assert out.weight.sum() == pytest.approx(len(homes)) and out.age.isna().any()
    assert (report["classes"], report["parameters"]) == (["no", "yes"], {"predict": "classes"})
    assert report["loss_from_output"] < report["loss_from_uniform"]
    assert "Text features (1, as categories)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "predict"),
    [("--target price", "numbers"), ("--target grade", "classes"), ("--target grade --predict numbers", "numbers")],
)
def test_whole_numbers_are_classes_only_if_they_are_few(homes, words, predict, capsys):
    homes[:30].assign(price=np.arange(30)).to_csv("in.csv", index=False)
    assert run(f"{words} --size 30")["parameters"] == {"predict": predict}
    assert "Too few rows" in capsys.readouterr().out


def test_a_long_file_goes_through_a_sketch(homes, monkeypatch):
    monkeypatch.setattr(job, "BATCH_VALUES", 1000)
    report = run("--target price --size 80 --drop-missing")
    assert report["rows_used"] == len(homes.dropna()) and report["rows_out"] == 80
    assert report["loss_from_output"] < homes.price.var() / 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--target grade --size 2", "each of the 3 classes"),
        ("--target sold --size 9 --standardize", "--standardize does not apply"),
        ("--target sold --size 9 --predict numbers", "numbers are needed"),
    ],
)
def test_what_trees_cannot_do_is_refused(homes, words, message, capsys):
    assert run(words) == 2
    assert message in capsys.readouterr().err and not Path("out.csv").exists()
