import json
import shutil
import subprocess

import yaml

from halver.harness.config.run import Run
from halver.harness.records.store import coreset_digest, read_coreset
from halver.harness.records.tracking import connect


def test_a_run_carries_its_files_its_data_set_and_the_commit_of_plug_ins_kept_elsewhere(lab):
    home = lab.folder / "home"
    home.mkdir()
    for name in ("conf", "lab.py"):
        shutil.move(name, home)
    git = ["git", "-C", home, "-c", "user.name=halver", "-c", "user.email=halver@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"], ["rev-parse", "HEAD"]):
        commit = subprocess.run([*git, *step], check=True, capture_output=True, text=True).stdout.strip()
    grid = ["--config-dir", "home/conf", "size=8", "resplit=true"]
    lab.sweep(*grid)

    client, runs = connect(lab.folder / "results"), lab.logged()
    for run in runs:
        tags, (given,) = run.data.tags, run.inputs.dataset_inputs
        files = lab.folder / "results/trial/artifacts" / run.info.run_id / "artifacts"
        assert [each.path for each in client.list_artifacts(run.info.run_id)] == ["config.yaml", "coreset.npz"]
        assert coreset_digest(read_coreset(files / "coreset.npz")) == tags["coreset"]
        assert Run.from_dict(yaml.safe_load((files / "config.yaml").read_text())).identity == tags["identity"]
        assert (given.dataset.name, given.dataset.digest) == ("saved", tags["data"])
        assert json.loads(given.dataset.profile)["num_rows"] == 160
        assert (tags["mlflow.source.git.commit"], tags["mlflow.source.git.dirty"]) == (commit, "false")
    assert len({run.data.tags["data"] for run in runs}) == 2

    for run in runs:
        client.delete_run(run.info.run_id)
    shutil.copytree("results", "copy")
    shutil.rmtree("results/trial")
    assert "The results have moved" in lab.sweep(*grid, "results=copy")
    assert not (lab.folder / "results/trial").exists()
