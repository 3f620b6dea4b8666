"""The code version and the machine, as MLflow tags."""

import json
import os
import platform
import shutil
import subprocess
from importlib.metadata import distribution, version
from pathlib import Path

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")  # Those whose version can change a result.


def environment() -> dict[str, str]:
    details = {name: version(name) for name in LIBRARIES}
    details |= {"python": platform.python_version(), "platform": platform.platform(), "cores": str(os.cpu_count())}
    tags = {"halver.version": version("halver"), "environment": json.dumps(details)}
    return tags | ({"mlflow.source.git.commit": commit} if (commit := _commit()) else {})


def _commit() -> str | None:
    """The checkout's commit for an editable install, and pip's note of it for an install from a git URL."""
    root = Path(__file__).parents[1]
    if (root / ".git").exists() and shutil.which("git"):
        return subprocess.run(["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, text=True).stdout.strip()
    origin = json.loads(distribution("halver").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
