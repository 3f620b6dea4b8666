from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from halver.harness.files.encoding.roles import Roles
from halver.harness.files.encoding.survey import survey
from halver.harness.files.reading.dialect import Format
from halver.harness.files.reading.opening import open_sources


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def people():
    """A table with numbers, codes, text of few and of many levels, and a text label."""
    rng, n = np.random.default_rng(0), 240
    score = rng.normal(size=n).round(3)
    return pd.DataFrame(
        {
            "name": [f"p{row}" for row in range(n)],
            "age": rng.integers(18, 80, n),
            "income": rng.lognormal(8, 1, n).round(2),
            "score": score,
            "city": rng.choice(["Paris", "Washington, DC", "Zürich"], n),
            "member": rng.random(n) < 0.5,
            "label": np.where(score + rng.normal(size=n) > 0, "yes", "no"),
        }
    )


@pytest.fixture
def read():
    """Write the content, unless it is a path, and return the table with the features and target that it gives."""

    def read(content, *, kind="class", told=None, **columns):
        path = content if isinstance(content, Path) else Path("in.csv")
        if not isinstance(content, Path):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        roles = Roles(**({"target": "last"} if kind != "none" else {}) | columns)
        table = survey(open_sources([path], Format(**told or {})), roles, target=kind)
        blocks = [block for part in table.parts for block in part.encoded(table.encoder)]
        return table, np.concatenate([block.X for block in blocks]), np.concatenate([block.y for block in blocks])

    return read
