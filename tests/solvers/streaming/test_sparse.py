import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from halver import solvers as h


def test_sparse_shards_merge_are_saved_and_train(rng, tmp_path):
    columns = rng.zipf(2, 12_000) % 9000
    X = sparse.csr_array((np.ones(12_000), (np.arange(12_000) // 3, columns)), (4000, 9000))
    y, loss = (rng.logistic(size=4000) < X[:, [1, 2]] @ [1, -2]).astype(int), h.Logistic(l2=10)
    first, second = (h.Sketch(size=100, loss=loss, buffer=1000) for _ in range(2))
    first.update(X[:1500].tocoo(), y[:1500])
    first.update(X[1500:3000], y[1500:3000])
    second.update(sparse.csc_matrix(X[3000:]), y[3000:])
    second.save(tmp_path / "second")
    first.merge(h.Sketch.load(tmp_path / "second"))
    core = first.coreset()
    assert (X[core.indices] != core.X).nnz == 0 and core.weights.sum() == pytest.approx(4000)

    def objective(rows):
        query = h.fit(rows.X, rows.y, loss=loss, sample_weight=rows.weights)
        return loss.values(X, y, query[None]).sum() + 5 * query[:-1] @ query[:-1]

    best, sampled = (objective(h.compress(X, y, size=size, loss=loss, method="uniform")) for size in (4000, 100))
    assert objective(core) - best < (sampled - best) / 10


def test_arrays_join_sparse_rows_and_frames_do_not():
    sketch = h.Sketch(size=9, loss=h.LeastSquares())
    for rows in (np.eye(2), sparse.eye_array(2)):
        sketch.update(rows, [1, 2])
    with pytest.raises(ValueError, match="both frames and sparse"):
        sketch.update(pd.DataFrame(np.eye(2)), [1, 2])
    assert sketch.coreset().X.toarray().tolist() == [[1, 0], [0, 1]] * 2


def test_a_loss_that_needs_dense_rows_refuses_sparse_ones_at_once():
    with pytest.raises(ValueError, match="only linear models"):
        h.Sketch(size=9, loss=h.Covariance()).update(sparse.eye_array(2))


def test_a_file_with_an_entry_outside_its_columns_is_refused(tmp_path):
    sketch = h.Sketch(size=9, loss=h.LeastSquares())
    sketch.update(sparse.eye_array(2), [1, 2])
    sketch.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as archive:
        np.savez(tmp_path / "b.npz", **{**archive, "columns0": np.array([0, 7])})
    with pytest.raises(ValueError, match="damaged"):
        h.Sketch.load(tmp_path / "b.npz")
