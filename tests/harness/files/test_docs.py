"""The examples on the pages about files and scale-out run, in order."""

import pandas as pd
import pytest


def test_files(run_examples):
    names = run_examples("docs/files.md")
    assert names["model"].coef_[0, 0] == pytest.approx(1, abs=0.1)
    assert len(pd.read_parquet("small.parquet")) == 100
    runs = pd.read_csv("results/smoke/runs.csv")
    assert (set(runs.status), set(runs.d)) == ({"ok"}, {4})


def test_scale_out(run_examples):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        names = run_examples("docs/scale-out.md", SCHEDULER=cluster.scheduler_address)
    assert names["sketch"].rows_seen == 40_000
    assert pd.read_csv("small.csv").weight.sum() == pytest.approx(40_000)
