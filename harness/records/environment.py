"""The code version and the machine, as MLflow tags."""

import json
import os
import platform
import shutil
import subprocess
from importlib.metadata import distribution, version
from pathlib import Path

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")  # Those whose version can change a result.
DIRTY = "-dirty"


def environment(own: Path) -> dict[str, str]:
    """`own` is the user's folder of YAML files. MLflow's tags for the source describe the repository that holds it."""
    details = {name: version(name) for name in LIBRARIES}
    details |= {"python": platform.python_version(), "platform": platform.platform(), "cores": str(os.cpu_count())}
    tags = {"halver.version": version("halver"), "environment": json.dumps(details)}
    if commit := _halvers_commit():
        tags["halver.commit"] = commit
    if state := _described(own) or _described(Path.cwd()):
        tags["mlflow.source.git.commit"] = state.removesuffix(DIRTY)
        tags["mlflow.source.git.dirty"] = str(state.endswith(DIRTY)).lower()
    return tags


def _described(folder: Path) -> str:
    """The commit of the repository around a folder, marked if a tracked file differs. It is empty outside one."""
    if not folder.is_dir() or not shutil.which("git"):
        return ""
    command = ["git", "describe", "--always", "--no-abbrev", "--exclude=*", f"--dirty={DIRTY}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace").stdout.strip()


def _halvers_commit() -> str | None:
    """The checkout's commit for an editable install, and pip's note of it for an install from a git URL."""
    root = Path(__file__).parents[2]
    if (root / ".git").exists():
        return _described(root)
    origin = json.loads(distribution("halver").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
