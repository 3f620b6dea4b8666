"""In every table here the target is a copy of the first column, and the weight is its size."""

import numpy as np
import pandas as pd
import pytest

dask = pytest.importorskip("dask")

import dask.array as da  # noqa: E402
import dask.dataframe as dd  # noqa: E402

from halver.harness.cluster.partitions import map_partitions  # noqa: E402

N = 1200
TABLE = pd.DataFrame({"x": np.random.default_rng(0).normal(size=N), "z": 1.0, "group": np.arange(N) * 37 % 50})
TABLE = TABLE.assign(y=TABLE.x, w=TABLE.x.abs())


@pytest.fixture(autouse=True)
def on_threads():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.fixture(params=["set_index", "sort_values", "merge", "parquet"])
def frame(request, tmp_path):
    frame = dd.from_pandas(TABLE, npartitions=4)
    if request.param == "parquet":
        frame.to_parquet(tmp_path)
        return dd.read_parquet(tmp_path)
    if request.param == "merge":
        return frame.merge(dd.from_pandas(pd.DataFrame({"group": range(50), "u": 0}), npartitions=4), on="group")
    return getattr(frame, request.param)("group")


def partitions(*arguments):
    return map_partitions(lambda number, *arrays: arrays, *arguments)


def computed(*arguments):
    return [np.concatenate(column) for column in zip(*dask.compute(*partitions(*arguments)), strict=True)]


def test_rows_keep_their_own_target_and_weight(frame):
    for arguments in [(frame[["x", "z", "y", "w"]], "y", "w"), (frame[["x", "z"]], frame.y, frame.w)]:
        X, y, weights = computed(*arguments)
        assert X.shape == (N, 2)
        assert np.array_equal(X[:, 0], y)
        assert np.array_equal(np.abs(y), weights)


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
def test_arrays_taken_apart_from_a_shuffled_frame_are_refused(method):
    with dask.config.set({"dataframe.shuffle.method": method}):
        frame = dd.from_pandas(TABLE, npartitions=4)
        for shuffled in (frame.set_index("group"), frame.merge(frame[["group"]], on="group")):
            with pytest.raises(ValueError, match="X and y are shuffled apart"):
                partitions(shuffled[["x", "z"]].values, shuffled.y.values, None)


def test_arrays_from_one_unrepeatable_step_share_its_result():
    def load():
        return np.random.default_rng().permutation(TABLE[["x", "y", "w"]].to_numpy())

    table = da.concatenate([da.from_delayed(dask.delayed(load)(), (N, 3), float) for _ in range(2)])
    table = table[np.arange(2 * N)[::-1]]
    X, y, _ = computed(table[:, :1], table[:, 1], table[:, 2])
    assert np.array_equal(X[:, 0], y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (dd.from_pandas(TABLE.y[::-1], npartitions=4, sort=False), "partition .: X and y differ in their index"),
        (dd.from_pandas(TABLE.y[4:], npartitions=4), "partition .: y has 299 rows, but X has 300"),
        (dd.from_pandas(TABLE.y, npartitions=3), "y has 3 partitions, but X has 4"),
        (TABLE.y, "must be a Dask collection"),
        ("label", "X has no such column"),
    ],
    ids=range(5),
)
def test_a_target_that_does_not_line_up_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        computed(dd.from_pandas(TABLE[["x", "z"]], npartitions=4), y, None)
