import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pytest

from halver.harness.cli import main
from halver.harness.records.table import FORMAT, read_table, write_table
from halver.harness.records.tracking import connect

PLUGIN = """
import ctypes, os, time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from halver.harness.protocols import Skip, Summary, Table


@dataclass
class Saved:
    def load(self):
        X = np.load("rows.npy")
        return Table(X, label=X[:, 0] + X[:, 1] ** 2 > 1)


@dataclass
class Moody:
    mood: str

    def build(self, task):
        print("a solver may print")
        if self.mood == "raises":
            raise RuntimeError("no luck")
        if self.mood == "hangs":
            ctypes.PyDLL(None).sleep(600)  # In native code that holds the interpreter's lock.
        if self.mood == "dies":
            os._exit(3)
        if self.mood == "skips":
            raise Skip("not today")
        if self.mood == "waits":
            while Path("gate").exists():
                Path("waiting").touch()
                time.sleep(0.01)
        rows = np.random.default_rng(None if self.mood == "fickle" else task.seed).permutation(len(task.X))[: task.size]
        if self.mood == "invents":
            return Summary(task.X[rows] / 2, None, np.full(task.size, len(task.X) / task.size))
        return task.select(rows)


def no_figures(table, folder):
    pass
"""
CONF = {
    "solver/moody": "_target_: lab.Moody\nmood: calm",
    "dataset/saved": "_target_: lab.Saved",
    "experiment/trial": """# @package _global_
figures: lab.no_figures
runner: {workers: 1}
grid: {dataset: saved, loss: covariance, solver: moody, size: [8, 16], seed: [0, 1]}
""",
}


class Lab:
    """A researcher's folder, with a data set, a solver and an experiment of their own."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.processes = []

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def start(self, *arguments):
        """The command in a process of its own."""
        command = [sys.executable, "-m", "halver.harness.cli", *arguments]
        self.processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        return self.processes[-1]

    def halver(self, *arguments, status=0):
        """The command in this process, which saves the seconds that its imports take."""
        with redirect_stdout(StringIO()) as output, redirect_stderr(output):
            assert main(list(arguments)) == status, output.getvalue()
        return output.getvalue()

    def sweep(self, *overrides, status=0):
        return self.halver("sweep", "experiment=trial", *overrides, status=status)

    def table(self, name="trial"):
        """The run table without its timings."""
        table = read_table(self.folder / "results" / name)
        return table.drop(columns=table.filter(like="seconds").columns)

    def logged(self, name="trial"):
        client = connect(self.folder / "results")
        return client.search_runs([client.get_experiment_by_name(name).experiment_id])


@pytest.fixture
def lab(tmp_path, monkeypatch, empty_database):
    folder = tmp_path / "Zoë's lab #1, 50%25? ${x}"
    folder.mkdir()
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    lab = Lab(folder)
    lab.write({"lab.py": PLUGIN} | {f"conf/{name}.yaml": text for name, text in CONF.items()})
    np.save(folder / "rows.npy", np.random.default_rng(0).normal(size=(200, 3)))
    (folder / "results").mkdir()
    shutil.copy(empty_database, folder / "results")
    yield lab
    for process in lab.processes:
        process.kill()
    for path in folder.rglob("*.py"):  # The next test's modules may have the same names.
        if str(folder) in str(getattr(sys.modules.get(path.stem), "__file__", "")):
            del sys.modules[path.stem]
    assert list(tmp_path.iterdir()) == [folder]


SETTING = {"loss": "logistic", "queries": "default", "trainer": "exact", "rows": None, "test_share": 0.2, "scale": True}


@pytest.fixture
def run_rows():
    """Lines of a run table, whose data sets have awkward names."""
    return [
        {"part": "main", "dataset": dataset, "solver": solver, "size": size, "seed": seed, **SETTING}
        | {
            "status": "ok",
            "reason": "",
            "max_discrepancy": error / size,
            "build_seconds": size / 1000,
            "excess_loss": 0,
        }
        | {"threads": 1, "solver_seed": 0, "coreset": "012", "key": "1e5", "format": FORMAT}
        for dataset in ("NA", r"=$\cost$")
        for solver, error in (("uniform", 8), ("mine", 1), ("theirs", 2))
        for size in (10, 100)
        for seed in (0, 1)
    ]


@pytest.fixture
def stored(tmp_path):
    """Write such lines to `runs.csv`, and read them back."""

    def through_file(rows):
        write_table(tmp_path, rows)
        return read_table(tmp_path)

    return through_file
