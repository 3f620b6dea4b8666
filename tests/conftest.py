import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A shell starts background jobs with SIGINT ignored. Children would inherit that, and outlive the tests' Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    """Run a page's Python and shell examples in order, in an empty folder, and return the names that they define."""
    monkeypatch.chdir(tmp_path)

    def run(page, languages=("python", "sh"), **variables):
        names = {"__name__": __name__}
        env = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        env.pop("MLFLOW_TRACKING_URI", None)
        for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
            if language == "python":
                exec(code, names)
            elif language in languages:
                subprocess.run(["bash", "-eo", "pipefail", "-c", code], env=env, check=True)
        return names

    return run
