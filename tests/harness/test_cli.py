import subprocess
import sys

import pytest

from halver.harness.cli import COMMANDS, main


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "halver.harness.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in COMMANDS)
    assert not any(library in done.stderr for library in ("numpy", "hydra", "mlflow", "pandas"))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_its_own_help(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0
    assert f"halver {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["figures", "experiment=smoke"], "run the experiment first"),
        (["figures", "experiment=smoke", "size=3"], "whole stored table"),
        (["rerun", "0123"], "run a sweep first"),
        (["ui"], "run a sweep first"),
        (["sweep", "experiment=smoke", "solver=hybird"], "no solver called 'hybird'"),
        (["sweep", "experiment=smoke", "runner.workers=0"], "workers"),
        (["sweep", "experiment=smoke", "figures=no.such.function"], "figures"),
        (["sweep", "experiment=smoke", "dataset=flights", "dataset.predict=colour"], "one of late, origin"),
        (["sweep", "--config-dir", "nowhere"], "not a folder"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
