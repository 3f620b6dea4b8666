from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from halver import solvers as h

X = np.arange(30.0).reshape(10, 3)
Y = np.arange(10) % 2


def changed(array, index, value):
    array = np.array(array, object if isinstance(value, str | None) else float)
    array[index] = value
    return array


BAD = [
    ({"size": 0}, "size"),
    ({"size": 2.5}, "size"),
    ({"size": True}, "size"),
    ({"seed": -1}, "seed"),
    ({"method": "best"}, "method must be one of"),
    ({"effort": "max"}, "effort must be one of"),
    ({"loss": h.Logistic}, "loss must be an instance"),
    ({"X": X[:0], "y": Y[:0]}, "X has no rows"),
    ({"X": X[:, 0]}, "reshape"),
    ({"X": X[:, :0]}, "columns"),
    ({"X": np.zeros((10, 5001))}, "5,000 columns"),
    ({"X": [[1, 2], [3]]}, "equal length"),
    ({"X": changed(X, (7, 2), np.nan)}, "row 7, column 2"),
    ({"X": changed(X, (4, 0), -np.inf).astype(np.float32)}, "row 4, column 0"),
    ({"X": changed(X, (4, 1), 1e200)}, "row 4, column 1"),
    ({"X": changed(X, (3, 1), "n/a").tolist()}, "row 3, column 1 is 'n/a'"),
    ({"X": changed(X, (3, 1), None)}, "row 3, column 1 is None"),
    ({"X": X * 1j}, "real numbers"),
    ({"X": sparse.csr_array(X), "loss": h.KMeans(2)}, "sparse, which only linear models take"),
    ({"X": sparse.coo_array(changed(X, (7, 2), np.nan))}, "row 7, column 2"),
    ({"X": np.ma.masked_equal(X, 4)}, "row 1, column 1"),
    ({"X": pd.DataFrame(X)[::-1], "y": pd.Series(Y)}, "X and y have the same index labels in different orders"),
    ({"y": pd.Series(Y), "sample_weight": pd.Series(Y + 1)[::-1]}, "y and sample_weight have the same index"),
    ({"y": None}, "y is needed"),
    ({"y": Y[:9]}, "y must have one entry"),
    ({"y": changed(Y, 6, np.nan)}, "y .* row 6"),
    ({"y": pd.Series(["a"] * 8 + [None, "b"])}, "y .* row 8"),
    ({"y": ["a"] * 8 + [np.nan, "b"]}, "y .* row 8"),
    ({"y": np.arange(10) % 3, "loss": h.Hinge()}, "y has 3 classes"),
    ({"X": np.zeros((300, 1)), "y": np.arange(300)}, "LeastSquares"),
    ({"sample_weight": changed(np.ones(10), 5, -1)}, "sample_weight .* row 5"),
    ({"sample_weight": np.zeros(10)}, "sample_weight is zero"),
    ({"sample_weight": np.ones(3)}, "sample_weight must have one entry"),
    ({"queries": "ball"}, "queries must be"),
    ({"queries": np.ones((5, 3))}, "queries must have 4 coordinates"),
    ({"queries": np.ones((5, 3)), "method": "uniform"}, "queries must have 4 coordinates"),
    ({"queries": h.Ball(1.0, center=[0, 0])}, "queries must have 4 coordinates"),
    ({"queries": h.PilotBall(1.0), "loss": h.Covariance()}, "PilotBall"),
    ({"method": h.Chain(opening=h.Sensitivity("kmeans"))}, "KMeans"),
]


@pytest.mark.parametrize(("options", "message"), BAD)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        h.compress(**{"X": X, "y": Y, "size": 4, "loss": h.Logistic(), **options})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: h.Ball(0), "radius"),
        (lambda: h.Logistic(l2=-1), "l2"),
        (lambda: h.KMeans(0), "k must"),
        (lambda: h.GaussianKernel(np.nan), "bandwidth"),
        (lambda: h.Sensitivity("magic"), "score"),
        (lambda: h.Discrepancy(h.Greedy), "solver"),
        (lambda: h.Chain(), "opening or a schedule"),
        (lambda: h.Chain(schedule=("discrepancy",)), "compactors"),
    ],
)
def test_bad_options_are_refused_when_made(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_a_faulty_loss_is_named():
    class Broken(h.Loss):
        def values(self, X, y, queries):
            return np.where(X[:, :1] == 6, np.nan, X @ queries.T)

    with pytest.raises(ValueError, match=r"Broken is not finite for the row \[6"):
        h.compress(X, size=3, loss=Broken())


@pytest.mark.parametrize("labels", [[0, 1], [-9, -2], ["no", "yes"], [False, True]])
def test_the_greater_label_is_positive(labels):
    core = SimpleNamespace(X=[[0.0]], y=labels[:1], weights=[1.0])  # It lacks the row of the greater label.
    found = h.max_discrepancy([[0.0], [0.0]], labels, core, loss=h.Logistic(), queries=[[0, 3]])
    assert found.value == pytest.approx(np.log1p(np.exp(-3)) / 2)
    assert h.fit([[1.0], [2.0]], labels, loss=h.Logistic())[0] > 0 > h.fit([[2.0], [1.0]], labels, loss=h.Logistic())[0]


def test_an_arrow_table_gives_the_arrays_rows():
    table = pa.table(dict(zip("abc", X.T**2, strict=True)))
    assert np.array_equal(*(h.compress(rows, Y, size=4, loss=h.Logistic()).weights for rows in (table, X**2)))


def test_indexes_that_share_no_order_are_paired_by_position():
    core = h.compress(pd.DataFrame(X, index=np.arange(10) * 3), pd.Series(Y), size=4, loss=h.Logistic())
    assert np.array_equal(core.y, Y[core.indices])
