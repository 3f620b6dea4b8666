"""What release 0.1.0 stored and documented still works. That release made the other files here: never edit them.

`examples/` holds the code of its pages, and `options.json` its `conf/`. `mine/` is a sweep of the plug-ins in
`examples/extending.md`, and `mlflow_runs.json` is what that sweep logged.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from halver.harness.cli import main
from halver.harness.config.run import Component
from halver.harness.records.store import coreset_digest, read_coreset, read_record
from halver.harness.records.table import read_table, write_table
from halver.harness.records.tracking import connect

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


@pytest.fixture
def plug_ins(run_examples, empty_database, monkeypatch):
    """A folder with the documented plug-ins, and the results that the release made with them."""
    run_examples(HERE / "examples/extending.md", languages=())
    shutil.copytree(HERE / "mine", "results/mine")
    shutil.copy(empty_database, "results")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for name in ("systematic", "rings", "drift"):
        sys.modules.pop(name, None)


@pytest.fixture
def changed_examples(tmp_path):
    """The release's page, up to the last example that today's page lacks. That page's own test runs the rest."""

    def shortened(page, least=1):
        """`least` examples are kept in any case, for the names that a test looks at."""
        released = (HERE / "examples" / Path(page).name).read_text(encoding="utf-8")
        examples, today = re.findall(r"```\w+\n.*?```", released, re.DOTALL), (ROOT / page).read_text(encoding="utf-8")
        changed = [count for count, example in enumerate(examples, start=1) if example not in today]
        if not changed:
            pytest.skip("the test of today's page runs the same examples")
        (tmp_path / "page.md").write_text("\n".join(examples[: max(least, *changed)]), encoding="utf-8")
        return tmp_path / "page.md"

    return shortened


def test_stored_runs_and_their_table_open_whole(tmp_path):
    table = read_table(HERE / "mine")
    assert table["status"].tolist() == ["ok", "ok", "skipped"] * 2
    records = [read_record(HERE / f"mine/runs/{key}.json") for key in table["key"]]
    write_table(tmp_path, [{"part": "main", **record.row()} for record in records])
    assert (tmp_path / "runs.csv").read_text() == (HERE / "mine/runs.csv").read_text()
    for key, coreset in table.query("status == 'ok'")[["key", "coreset"]].to_numpy():
        assert coreset_digest(read_coreset(HERE / f"mine/coresets/{key}.npz")) == coreset


def test_its_plug_ins_run_beside_its_results(plug_ins):
    assert main(["figures", "experiment=mine"]) == 0
    assert Path("results/mine/figures/excess_loss_least_squares.png").is_file()
    assert main(["sweep", "experiment=mine", "size=32", "seed=0", "runner.workers=1"]) == 0
    table = read_table(Path("results/mine"))
    assert table["solver"].tolist() == ["uniform", "systematic", "by height"]
    assert (table["drift"] > 0).all()
    for path in HERE.glob("mine/*/*"):
        assert Path("results", path.relative_to(HERE)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(("solver", "loss"), [("systematic", "least_squares"), ("chain", "logistic")])
def test_its_runs_can_be_rerun_from_mlflow(solver, loss, plug_ins, capsys):
    runs = json.loads((HERE / "mlflow_runs.json").read_text())
    (logged,) = [run for run in runs if run["name"].startswith(solver) and loss in run["name"]]
    client = connect(Path("results"))
    run_id = client.create_run(client.create_experiment("mine"), tags=logged["tags"]).info.run_id
    for name, value in logged["metrics"].items():
        client.log_metric(run_id, name, value)
    status, output = main(["rerun", run_id]), capsys.readouterr().out
    assert "data: unchanged" in output
    assert re.search(r"max discrepancy: \S+, now \S+\ncoreset: (identical|different)", output)
    assert status == 0 or solver == "chain"  # halver's own methods may have come to choose other rows.


def test_a_copy_of_any_of_its_options_can_be_created():
    for name, config in json.loads((HERE / "options.json").read_text()).items():
        given = {field: "rows.csv" for field, value in config.items() if value == "???"}
        assert (Component(name, config | given).create() is None) == (config["_target_"] is None)


def test_its_readme_runs(run_examples, changed_examples):
    names = run_examples(changed_examples("README.md"))
    assert names["model"].score(names["X"], names["y"]) > 0.7


def test_its_library_page_runs(run_examples, changed_examples):
    names = run_examples(changed_examples("docs/library.md"))
    assert names["model"].coef_[0] == pytest.approx([2, -1, 0.5, 0, 1], abs=0.1)


def test_its_files_page_runs(run_examples, changed_examples):
    names = run_examples(changed_examples("docs/files.md", least=3))
    assert names["model"].coef_[0, 0] == pytest.approx(1, abs=0.1)


def test_its_experiments_page_runs(run_examples, changed_examples):
    run_examples(changed_examples("docs/experiments.md"))
    assert set(read_table(Path("results/penalties"))["status"]) == {"ok"}


def test_its_scale_out_page_runs(run_examples, changed_examples):
    page, distributed = changed_examples("docs/scale-out.md", least=2), pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        names = run_examples(page, SCHEDULER=cluster.scheduler_address)
    assert names["sketch"].rows_seen == 40_000
    assert pd.read_csv("small.csv").weight.sum() == pytest.approx(40_000)
