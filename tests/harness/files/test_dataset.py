from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
from sklearn import datasets

from halver.harness.files.dataset import Covertype, File, KddCup


@pytest.mark.parametrize(
    ("target", "label", "number"),
    [("label", True, True), ("city", True, False), ("age", True, True), ("income", False, True), (None, False, False)],
)
def test_the_target_serves_every_loss_that_it_can(target, label, number, people):
    people.to_csv("in.csv", index=False)
    table = File(path="in.csv", target=target, ignore="member").load()
    assert (table.label is not None, table.target is not None) == (label, number)
    assert len(table.X) == len(people)
    if target in ("age", "income"):
        assert np.array_equal(table.target, people[target])


def test_a_refusal_says_how_a_sweep_takes_the_option():
    Path("in.csv").write_text("x,y\n1,a\n,b\n2,b\n")
    with pytest.raises(ValueError, match=r"row 2, column 'x'.*dataset\.drop_missing=true"):
        File(path="in.csv").load()
    assert File(path="in.csv", drop_missing=True).load().X.tolist() == [[1], [2]]


def test_dropped_rows_and_unused_columns_are_announced(capsys):
    Path("in.csv").write_text("id,x,y\n" + "".join(f"{row},{'' if row < 3 else 0.5},{row // 4}\n" for row in range(12)))
    assert File(path="in.csv").columns() == ["id", "x", "y"]
    assert File(path="in.csv", drop_missing=True).load().label.tolist() == [0] + [1] * 4 + [2] * 4
    notes = capsys.readouterr().err
    assert "'id' (row numbers)" in notes
    assert "By class: '0' 3 of 4 (75%)" in notes


def test_covertype_is_converted(monkeypatch):
    monkeypatch.setattr(datasets, "fetch_covtype", lambda return_X_y: (np.eye(3, 54), np.array([2, 7, 1], np.int32)))
    assert Covertype().load().label.tolist() == [True, False, False]
    every = Covertype(positive=None).load()
    assert (every.X.shape, every.label.tolist(), every.target) == ((3, 54), [2, 7, 1], None)


def test_kddcup_is_converted(monkeypatch):
    rows = np.array([[0, b"tcp", b"http", 181, 0.5, b"normal."], [2, b"icmp", b"ecr_i", 1032, 1.0, b"smurf."]], object)
    monkeypatch.setattr(datasets, "fetch_kddcup99", lambda return_X_y: (rows[:, :-1], rows[:, -1]))
    table = KddCup().load()
    assert table.X.tolist() == [[0, 181, 0.5], [2, 1032, 1]]
    assert table.label.tolist() == [False, True]


def test_a_failed_download_is_explained(monkeypatch):
    def offline(return_X_y):
        raise URLError("no route")

    monkeypatch.setattr(datasets, "fetch_covtype", offline)
    with pytest.raises(ValueError, match=r"downloads once.*no route"):
        Covertype().load()
