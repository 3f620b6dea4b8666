import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent
EXAMPLE = re.compile(r"(?:^`(\S+)`\n\n)?^```(\w+)\n(.*?)```", re.MULTILINE | re.DOTALL)

# A shell starts background jobs with SIGINT ignored. Children would inherit that, and outlive the tests' Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
# OpenBLAS's idle threads would spin on the cores that the other test processes need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
# So would OpenMP's, in boosted trees. OpenBLAS reads that setting too, but keeps two threads for the tests of limits.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "2")


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    """Run a page's Python and shell examples in order, in an empty folder, and return the names that they define.

    An example under a file's name is saved, before any is run. Commands come from the folder `scripts`.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)

    def run(page, languages=("python", "sh"), scripts=SCRIPTS, **variables):
        names = {"__name__": __name__}
        env = os.environ | variables | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
        examples = EXAMPLE.findall((ROOT / page).read_text(encoding="utf-8"))
        for file, _, code in examples:
            if file:
                Path(file).parent.mkdir(parents=True, exist_ok=True)
                Path(file).write_text(code)
        for file, language, code in examples:
            if language == "python" and not file:
                exec(code, names)
            elif language in languages and not file:
                subprocess.run(["bash", "-eo", "pipefail", "-c", code], env=env, check=True)
        return names

    return run


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Creating MLflow's schema takes seconds, so the tests copy one."""
    from halver.harness.records.tracking import connect

    folder = tmp_path_factory.mktemp("mlflow")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.chdir(folder)
        connect(folder).search_experiments()
    return folder / "mlflow.db"
