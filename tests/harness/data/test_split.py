import numpy as np
import pytest

from halver.harness.data.split import split
from halver.harness.protocols import Table

OPTIONS = {"rows": None, "test_share": 0.2, "scale": True}


@pytest.fixture
def X():
    return np.c_[np.arange(100.0), np.random.default_rng(0).normal(5, 3, 100), np.full(100, 0.1)]


def test_test_rows_have_no_influence_on_training_rows(X):
    held = split(Table(X), **OPTIONS | {"scale": False}).test.X[:, 0].astype(int)
    changed = X.copy()
    changed[held] = 1e6
    before, after = (split(Table(rows, target=rows[:, 1]), **OPTIONS) for rows in (X, changed))
    assert len(held) == 20
    assert np.array_equal(before.train.X, after.train.X)
    assert np.array_equal(before.train.y["number"], after.train.y["number"])
    assert before.fingerprint != after.fingerprint


def test_columns_are_standardised_and_a_constant_one_stays_zero(X):
    train = split(Table(X), **OPTIONS | {"rows": 30}).train.X
    assert train.shape == (30, 3)
    assert train.mean(0) == pytest.approx([0, 0, 0], abs=1e-12)
    assert train.std(0) == pytest.approx([1, 1, 0], abs=1e-12)


def test_columns_in_the_same_units_keep_their_proportions(X):
    raw, scaled = (split(Table(X, same_units=True), **OPTIONS | {"scale": scale}).train.X for scale in (False, True))
    assert scaled[:, 0].std() / scaled[:, 1].std() == pytest.approx(raw[:, 0].std() / raw[:, 1].std())


def test_labels_stay_with_their_rows_and_unseen_classes_leave_the_test_set(X):
    options = OPTIONS | {"scale": False}
    label = np.where(X[:, 0] % 2, "odd", "even")
    label[int(split(Table(X), **options).test.X[0, 0])] = "lone"
    data = split(Table(X, label=label, target=X[:, 0]), **options)
    assert len(data.test.X) == 19
    for rows in (data.train, data.test):
        assert np.array_equal(rows.y["class"], rows.X[:, 0] % 2)
        assert np.array_equal(rows.y["number"], rows.X[:, 0])


def test_bad_tables_are_refused(X):
    with pytest.raises(ValueError, match="one value for each of the 100 rows"):
        split(Table(X, label=np.zeros(99)), **OPTIONS)
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match=r"\[7, 1\]"):
        split(Table(X), **OPTIONS)
