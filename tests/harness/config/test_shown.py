"""Hydra's flags."""

import pytest
import yaml

from halver.harness.cli import main


def test_cfg_job_prints_the_grid_after_overrides_and_runs_nothing(lab):
    config = yaml.safe_load(lab.sweep("-m", "--cfg", "job", "solver.mood=calm,dies", "size=4", "threads=2"))
    assert (config["name"], config["threads"], config["runs"], config["grid"]["size"]) == ("trial", 2, 4, [4])
    assert config["grid"]["solver"]["moody(mood=dies)"] == {"_target_": "lab.Moody", "mood": "dies"}
    assert not (lab.folder / "results/trial").exists()


def test_info_says_where_each_option_and_class_comes_from(lab):
    found = yaml.safe_load(lab.halver("sweep", "--info", "experiment=trial"))
    assert found["defaults"]["solver"] == {"moody": str(lab.folder / "conf/solver/moody.yaml")}
    assert found["plugins"]["lab.Moody"] == str(lab.folder / "lab.py")
    assert str(lab.folder / "conf") in found["searchpath"]["configs"]


def test_help_lists_the_users_options_too(lab, capsys):
    with pytest.raises(SystemExit):
        main(["sweep", "--help"])
    assert {"solver", "moody,", "hybrid,", "experiment", "trial,"} <= set(capsys.readouterr().out.split())
