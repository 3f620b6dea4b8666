"""The examples on the pages about files and scale-out run, in order."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from halver.harness.cli import main
from halver.harness.cluster.connection import connect


def reached(model, table, target):
    return log_loss(table[target], model.predict_proba(table))


def reported():
    return json.loads(Path("report.json").read_text())["loss_from_output"]


def test_files(run_examples):
    names = run_examples("docs/files.md")
    assert names["model"][-1].coef_[0, 0] == pytest.approx(1 / 40_000, rel=0.1)
    assert reached(names["model"], names["loans"], "repaid") == pytest.approx(reported(), rel=1e-4)
    assert len(pd.read_parquet("small.parquet")) == 100
    runs = pd.read_csv("results/smoke/runs.csv")
    assert (set(runs.status), set(runs.d)) == ({"ok"}, {4})

    # The recipe holds on a real table of mixed units, with spaces after its commas and "NA" for a level.
    table = pytest.importorskip("plotnine.data").diamonds[::5].astype({"color": str, "clarity": str})
    table = table.assign(cut=np.where(table.cut == "Ideal", "ideal", "lesser")).replace({"color": {"J": "NA"}})
    Path("gems.csv").write_text(table.to_csv(index=False).replace(",", ", "))
    words = "compress gems.csv --loss logistic --target cut --size 200 -o small.csv --report report.json"
    assert main(words.split()) == 0
    assert reached(names["train"]("small.csv", "report.json"), table, "cut") == pytest.approx(reported(), rel=1e-4)


def test_scale_out(run_examples):
    pytest.importorskip("distributed")
    with connect(None, threads=2) as client:
        names = run_examples("docs/scale-out.md", SCHEDULER=client.scheduler.address)
    assert names["sketch"].rows_seen == 40_000
    assert pd.read_csv("small.csv").weight.sum() == pytest.approx(40_000)
