"""A run is computed again when, and only when, something that it loaded has changed."""

import os
import sys

import pytest

SOLVER = """
import importlib, importlib.util, pickle, sys
from halver.harness.protocols import Skip

class Own:
    def build(self, task):
{body}
        return task.select(range(start, start + task.size), start=start)
"""
# A way to import -> (the solver's lines, the file that they load).
WAYS = {
    "late": ("import shared_helper\nstart = shared_helper.START", "shared_helper.py"),
    "already_loaded": ("start = importlib.import_module('shared_helper').START", "shared_helper.py"),
    "through_another": ("from kit import outer\nstart = outer.start()", "kit/inner.py"),
    "absent_at_first": ("try:\n    from fast import START as start\nexcept ImportError:\n    start = 0", "fast.py"),
    "absent_submodule": (
        "try:\n    from kit import extra\n    start = 7\nexcept ImportError:\n    start = 0",
        "kit/extra.py",
    ),
    "looked_for": ("start = 7 if importlib.util.find_spec('optional') else 0", "optional.py"),
    "off_the_path": ("sys.path.append('vendor')\nfrom vendored import START as start", "vendor/vendored.py"),
    "from_a_file": (
        "spec = importlib.util.spec_from_file_location('loose', 'vendor/loose.py')\n"
        "module = importlib.util.module_from_spec(spec)\nspec.loader.exec_module(module)\nstart = module.START",
        "vendor/loose.py",
    ),
    "by_a_library": ("import pydoc\nstart = pydoc.locate('located.START')", "located.py"),
}


@pytest.fixture(autouse=True)
def fresh_modules(lab, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python's own cache misses an edit within the same second.


def add_solver(lab, name, body):
    lines = "\n".join(" " * 8 + line for line in body.splitlines())
    lab.write({f"{name}.py": SOLVER.format(body=lines), f"conf/solver/{name}.yaml": f"_target_: {name}.Own"})


def test_every_way_to_import_is_followed_and_other_runs_are_left_alone(lab):
    lab.write({"kit/__init__.py": "", "kit/outer.py": "def start():\n    from .inner import START\n    return START"})
    for name, (body, file) in WAYS.items():
        add_solver(lab, name, body)
        if not name.startswith(("absent", "looked")):
            lab.write({file: "START = 0"})
    *direct, indirect = WAYS
    grid = [f"solver={','.join(direct)},moody,{indirect}", "size=8", "seed=0"]
    assert "10 runs, 10 to compute" in lab.sweep(*grid)
    assert set(lab.table()["start"].dropna()) == {0}
    assert "10 runs, 0 to compute" in lab.sweep(*grid)

    lab.write({file: "START = 7" for _, file in WAYS.values()})
    assert "10 runs, 9 to compute" in lab.sweep(*grid)
    assert list(lab.table()["start"].dropna()) == [7] * 9


def test_installing_a_peer_or_upgrading_what_it_requires_recomputes_its_runs(lab, monkeypatch):
    def install(name, version, requires=""):
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}"
        files = {
            f"{name}.dist-info/METADATA": about,
            f"{name}.dist-info/top_level.txt": name,
            f"{name}.py": "START = 7",
        }
        lab.write({f"site-packages/{path}": text for path, text in files.items()})

    (lab.folder / "site-packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["site-packages", *filter(None, [os.environ.get("PYTHONPATH")])]))
    sys.path.append(str(lab.folder / "site-packages"))
    add_solver(
        lab, "adapter", "try:\n    from peer import START as start\nexcept ImportError:\n    raise Skip('no peer')"
    )
    grid = ["solver=adapter,moody", "size=8", "seed=0"]
    lab.sweep(*grid)
    assert list(lab.table()["status"]) == ["skipped", "ok"]

    install("peer", "1.0", "Requires-Dist: engine>=1\n")
    install("engine", "1.0")
    assert "1 to compute" in lab.sweep(*grid)
    assert list(lab.table()["status"]) == ["ok", "ok"]
    install("bystander", "1.0")
    assert "0 to compute" in lab.sweep(*grid)
    install("engine", "2.0")
    assert "1 to compute" in lab.sweep(*grid)
    assert [run.data.tags["status"] for run in lab.logged() if run.data.tags["stale"] == "false"] == ["ok", "ok"]


def test_a_file_edited_during_a_run_does_not_pass_for_the_one_that_ran(lab):
    lab.write({"helper.py": "START = 0"})
    add_solver(lab, "own", "from helper import START as start\nopen('helper.py', 'w').write('START = 7')")
    for start in (0, 7):
        lab.sweep("solver=own", "size=8", "seed=0")
        assert list(lab.table()["start"]) == [start]
