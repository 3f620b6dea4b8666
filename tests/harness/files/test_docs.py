"""The examples on the pages about files and scale-out run, in order."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).parents[3] / "docs"


def run_examples(page, **variables):
    names = {}
    env = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env.pop("MLFLOW_TRACKING_URI", None)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            subprocess.run(["bash", "-eo", "pipefail", "-c", code], env=env, check=True)
    return names


def test_files():
    names = run_examples("files.md")
    assert names["model"].coef_[0, 0] == pytest.approx(1, abs=0.1)
    assert len(pd.read_parquet("small.parquet")) == 100
    runs = pd.read_csv("results/smoke/runs.csv")
    assert (set(runs.status), set(runs.d)) == ({"ok"}, {4})


def test_scale_out():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        names = run_examples("scale-out.md", SCHEDULER=cluster.scheduler_address)
    assert names["sketch"].rows_seen == 40_000
    assert pd.read_csv("small.csv").weight.sum() == pytest.approx(40_000)
