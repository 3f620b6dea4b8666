import os
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

distributed = pytest.importorskip("distributed")

import dask  # noqa: E402
import dask.array as da  # noqa: E402
import dask.dataframe as dd  # noqa: E402

from halver.harness import scaleout  # noqa: E402
from halver.harness.cluster import connection  # noqa: E402
from halver.harness.cluster.sketching import Sketched  # noqa: E402
from halver.harness.commands import compress as command  # noqa: E402
from halver.harness.files.reading import parquet  # noqa: E402
from halver.solvers import Adversary, Ball, GaussianKernel, LeastSquares, Logistic, Sketch, compress, median_bandwidth  # noqa: E402

N = 8000
PROBLEM = {"loss": Logistic(), "queries": Ball(radius=1.0)}


@pytest.fixture(scope="module")
def client():
    with connection.connect(None, workers=2) as client, dask.config.set(scheduler=client):
        yield client


@pytest.fixture(scope="module")
def rows():
    """Sorted by class, so that most partitions see only one."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N, 3))
    y = (rng.logistic(size=N) < X @ [2, -1, 0.5]).astype(int)
    order = np.lexsort((X[:, 0], y))
    return X[order], y[order]


def test_halvers_own_workers_leave_the_allocator_alone(client):
    assert set(client.run(os.getenv, "MALLOC_TRIM_THRESHOLD_").values()) == {None}


def test_two_workers_match_one_process(client, rows):
    X, y = rows
    core = scaleout.compress(da.from_array(X, ((5, 0, 3995, 4000), 2)), da.from_array(y, 999), size=64, **PROBLEM)
    assert np.array_equal(core.X, X[core.indices])
    assert np.array_equal(core.y, y[core.indices])
    assert (len(set(core.indices)), core.weights.sum()) == (64, pytest.approx(N))
    error, alone = Adversary(X, y, **PROBLEM), []
    for seed in range(5):
        sketch = Sketch(size=64, seed=seed, **PROBLEM)
        for part in np.array_split(np.arange(N), 4):
            sketch.update(X[part], y[part])
        alone.append(error(sketch.coreset()).value)
    assert error(core).value < 2 * max(alone)
    assert error(core).value < error(compress(X, y, size=64, method="uniform", **PROBLEM)).value / 10


def test_a_frame_names_its_target_and_weights(client, rows):
    X, y = rows
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=np.where(y, "yes", "no"), w=np.arange(N) % 3)
    core = scaleout.compress(dd.from_pandas(frame, npartitions=5), "kind", sample_weight="w", size=40, loss=Logistic())
    assert np.array_equal(core.X, X[core.indices])
    assert core.y.tolist() == frame.kind[core.indices].tolist()
    assert frame.w[core.indices].all()
    assert core.weights.sum() == pytest.approx(frame.w.sum())


def test_a_shuffled_frame_keeps_its_labels(client, rows):
    frame = pd.DataFrame(rows[0], columns=["a", "b", "c"]).assign(y=rows[0][:, 0], key=np.arange(N) * 31 % 97)
    frame = dd.from_pandas(frame, npartitions=4).set_index("key")
    for arguments in [(frame, "y"), (frame[["a", "b"]], frame.y)]:
        core = scaleout.compress(*arguments, size=200, loss=LeastSquares(), method="uniform")
        assert np.array_equal(core.X.iloc[:, 0], core.y)


def test_partitions_share_the_bandwidth_of_all_rows(client):
    X = np.linspace(0, 100, 3000)[:, None]
    sketch = scaleout.sketch(da.from_array(X, 500), size=20, loss=GaussianKernel())
    assert sketch._request.loss.bandwidth == pytest.approx(median_bandwidth(X), rel=0.15)


def test_bad_input_is_named(client):
    X = np.ones((40, 2))
    X[33, 1] = np.nan
    with pytest.raises(ValueError, match=r"partition 3: .*row 3, column 1"):
        scaleout.compress(da.from_array(X, 10), size=5, loss=GaussianKernel(bandwidth=1.0))
    with pytest.raises(ValueError, match="y has 39 rows"):
        scaleout.compress(da.from_array(X, 10), da.ones(39), size=5, loss=Logistic())
    with pytest.raises(ValueError, match="Dask array"):
        scaleout.compress(X, size=5, loss=Logistic())


def test_the_command_spreads_files_over_the_cluster(client, rows, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parquet, "PART_ROWS", 2000)
    frame = pd.DataFrame(rows[0], columns=["a", "b", "c"]).assign(y=rows[1], row=range(N))
    frame["side"] = np.where(frame.row < 7000, "left", "right")
    frame[:1000].to_parquet("1.parquet")
    frame[1000:].to_parquet("2.parquet", row_group_size=1000)
    words = [
        "1.parquet",
        "2.parquet",
        "--loss",
        "logistic",
        "--target",
        "y",
        "--ignore",
        "row",
        "--standardize",
        "--size",
        "80",
        "-o",
        "out.parquet",
    ]
    with distributed.get_task_stream(client) as stream:
        assert command.main([*words, "--scheduler", client.scheduler.address]) == 0
    assert len({task["worker"] for task in stream.data}) == 2
    out = pd.read_parquet("out.parquet")
    assert out.drop(columns="weight").equals(frame.loc[out.row].reset_index(drop=True))
    assert (len(out), out.weight.sum()) == (80, pytest.approx(N))
    assert out.weight[out.side == "right"].sum() == pytest.approx(1000, rel=0.1)

    frame.loc[5000, "b"] = np.nan
    frame[1000:].to_parquet("2.parquet", row_group_size=1000)
    assert command.main([*words, "--scheduler", client.scheduler.address]) == 2
    assert "2.parquet: row 4001, column 'b'" in capsys.readouterr().err


def test_an_absent_scheduler_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    Path("in.csv").write_text("x\n1\n2\n")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        assert command.main(f"in.csv --loss covariance --size 1 -o out.csv --scheduler {address}".split()) == 2
    assert f"cannot reach a Dask scheduler at {address}" in capsys.readouterr().err


def test_a_worker_lost_midway_changes_nothing(client, rows, tmp_path):
    X, y = da.from_array(rows[0], (1000, 3)), da.from_array(rows[1], 1000)
    unbroken = scaleout.compress(X, y, size=64, **PROBLEM)
    died = tmp_path / "died"

    def die_once_holding_sketches(block):
        if not died.exists() and any(
            isinstance(held, Sketched) for held in list(distributed.get_worker().data.values())
        ):
            died.touch()
            os._exit(1)
        return block

    broken = scaleout.compress(X.map_blocks(die_once_holding_sketches, meta=rows[0][:0]), y, size=64, **PROBLEM)
    assert died.exists()
    assert np.array_equal(broken.indices, unbroken.indices)
    assert np.array_equal(broken.weights, unbroken.weights)
