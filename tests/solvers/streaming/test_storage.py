import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from halver import solvers as h


@pytest.fixture
def saved(tmp_path, rng):
    sketch = h.Sketch(size=8, loss=h.Logistic(l2=2), queries=h.Ball(1.0, [0, 1, 0]))
    sketch.update(rng.normal(size=(40, 2)), ["cat", "dög"] * 20)
    sketch.save(tmp_path / "sketch")
    return tmp_path / "sketch"


def rewrite(path, change, **arrays):
    with np.load(path) as archive:
        header = json.loads(archive["header"].tobytes())
        change(header)
        contents = {**archive, "header": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}
    with path.open("wb") as file:
        np.savez(file, **contents)


def test_resuming_changes_nothing(case, tmp_path):
    X, y = case.data(16_800)
    unbroken = h.Sketch(size=16, loss=case.loss, seed=3)
    for part in (slice(8200), slice(8200, 8300)):
        unbroken.update(X[part], None if y is None else y[part])
    unbroken.save(tmp_path / "half")
    resumed = h.Sketch.load(tmp_path / "half", loss=case.loss if case.name.startswith("own") else None)
    for sketch in (unbroken, resumed):
        sketch.update(X[8300:], None if y is None else y[8300:])
    first, second = unbroken.coreset(), resumed.coreset()
    assert np.array_equal(first.indices, second.indices) and np.array_equal(first.weights, second.weights)


def test_a_file_of_format_1_opens():
    sketch = h.Sketch.load(Path(__file__).with_name("format1.npz"))
    held = sketch.held()
    assert (sketch.rows_seen, sketch.rows_held, sketch.total_weight) == (1103, 259, pytest.approx(1103))
    assert np.array_equal(held.X[:, 0], held.indices) and np.array_equal(held.y == "odd", held.indices % 2)
    sketch.merge(h.Sketch(size=8, loss=h.Logistic(l2=2), queries=h.Ball(0.01)))
    assert len(sketch.coreset()) == 8


def test_a_file_of_format_2_opens():
    held = h.Sketch.load(Path(__file__).with_name("format2.npz")).held()
    columns = {
        "age": pd.array([30, None, 50], "Int16"),
        "town": ["Ely", "Rye", None],
        "zip": pd.Categorical([10, 20, 10]),
    }
    pd.testing.assert_frame_equal(held.X, pd.DataFrame(columns, index=list("pqr")))
    assert (held.y.tolist(), held.weights.tolist()) == ([0, 1, 2], [1, 0.5, 2])


def test_a_users_own_loss_must_be_passed_again(huber, tmp_path):
    h.Sketch(size=4, loss=huber).save(tmp_path / "own")
    with pytest.raises(ValueError, match=r"your own Huber.*loss="):
        h.Sketch.load(tmp_path / "own")
    with pytest.raises(ValueError, match="loss differs"):
        h.Sketch.load(tmp_path / "own", loss=type(huber)(delta=2))


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:-30],
        lambda b: b[: len(b) // 2] + bytes(99) + b[len(b) // 2 + 99 :],
        lambda b: b"a,b\n",
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match="truncated, damaged or not a halver sketch"):
        h.Sketch.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda header: header.update(version=3))
    with pytest.raises(ValueError, match="upgrade"):
        h.Sketch.load(saved)


def test_a_file_can_hold_no_pickle_and_name_no_function(saved):
    original = saved.read_bytes()
    rewrite(saved, lambda header: None, y0=np.array([{}] * 40))
    with pytest.raises(ValueError, match="not a halver sketch"):
        h.Sketch.load(saved)
    saved.write_bytes(original)
    rewrite(saved, lambda header: header["options"]["loss"].update(type="compress"))
    with pytest.raises(ValueError, match="names 'compress'"):
        h.Sketch.load(saved)


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    sketch, before = h.Sketch.load(saved), saved.read_bytes()
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="No space"):
        sketch.save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize(
    ("header", "arrays"),
    [
        ({"levels": [39]}, {}),
        ({"levels": []}, {}),
        ({"levels": [0]}, {}),
        ({"seen": 30}, {}),
        ({"layout": None}, {}),
        ({}, {"X0": np.ones((40, 3))}),
        ({}, {"positions0": np.zeros(40, int)}),
        ({}, {"weights0": np.full(40, 2.0)}),
        ({}, {"y0": np.array(["cat"] * 39)}),
    ],
)
def test_a_file_that_disagrees_with_itself_is_refused(saved, header, arrays):
    rewrite(saved, lambda old: old.update(header), **arrays)
    with pytest.raises(ValueError, match="damaged"):
        h.Sketch.load(saved)
