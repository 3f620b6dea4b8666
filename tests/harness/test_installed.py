"""The wheel, installed away from the checkout, runs the documentation's examples in an empty folder."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

from halver.harness.records.table import read_table

ROOT = Path(__file__).parents[2]
FOLDERS = ("conf", "harness", "solvers")


def run(*command, cwd):
    done = subprocess.run([str(word) for word in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """A new environment with its own halver, which borrows this one's other packages so that nothing is downloaded."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    python = Path(paths["scripts"], "python")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel, cwd=home)
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(home) in run(python, "-c", "import halver.harness as h; print(h.__file__)", cwd=home)
    return python.parent


def follow(page, scripts, folder):
    """Save the page's named files, then run its shell blocks."""
    text = (ROOT / "docs" / page).read_text()
    for name, body in re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", text, re.M | re.S):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(body)
    for block in re.findall(r"```sh\n(.*?)```", text, re.S):
        for program, *arguments in map(shlex.split, block.splitlines()):
            run(scripts / program, *arguments, cwd=folder)


def test_the_wheel_holds_every_module_and_config_and_nothing_else(wheel):
    source = wheel.parents[1]
    files = {f"halver/{path.relative_to(source).as_posix()}" for top in FOLDERS for path in (source / top).rglob("*.*")}
    assert {name for name in ZipFile(wheel).namelist() if ".dist-info" not in name} == files


def test_the_experiments_page(scripts, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    follow("experiments.md", scripts, tmp_path)
    assert set(read_table(tmp_path / "results/smoke")["status"]) == {"ok"}
    assert set(read_table(tmp_path / "results/penalties")["loss.l2"]) == {0.1, 10}
    assert (tmp_path / "results/mlflow.db").is_file()
    assert (tmp_path / "results/smoke/figures/max_discrepancy_logistic.pdf").is_file()


def test_the_extending_page(scripts, lab):
    follow("extending.md", scripts, lab.folder)
    table = lab.table("mine")
    assert set(table["solver"]) == {"uniform", "systematic", "by height"}
    assert (table["drift"] > 0).all()
    assert len(lab.logged("mine")) == len(table) == 12
