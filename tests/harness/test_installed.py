"""The wheel, installed away from the checkout, runs the documentation's examples in an empty folder."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

from halver.harness.records.table import read_table
from halver.harness.records.tracking import connect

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
    Path(paths["purelib"], "borrowed.pth").write_text(
        "\n".join(path for path in sys.path if path.endswith("-packages"))
    )
    assert str(home) in run(python, "-c", "import halver.harness as h; print(h.__file__)", cwd=home)
    return python.parent


def test_the_wheel_holds_every_module_and_config_and_nothing_else(wheel):
    source = wheel.parents[1]
    files = {f"halver/{path.relative_to(source).as_posix()}" for top in FOLDERS for path in (source / top).rglob("*.*")}
    assert {name for name in ZipFile(wheel).namelist() if ".dist-info" not in name} == files


def test_the_extending_page(scripts, run_examples):
    run_examples("docs/extending.md", scripts=scripts)
    table = read_table(Path("results/mine"))
    assert set(table["solver"]) == {"uniform", "systematic", "by height"}
    assert (table["drift"] > 0).all()
    client = connect(Path("results"))
    assert len(client.search_runs([client.get_experiment_by_name("mine").experiment_id])) == len(table) == 12
