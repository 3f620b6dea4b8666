"""An experiment's folder: a record and a coreset for each run, and the table made from them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halver.harness.config.run import GROUPS, ConfigError, Run, digest
from halver.harness.data.split import Split, fingerprint
from halver.harness.keys import code_digest
from halver.harness.protocols import Summary
from halver.harness.running.outcome import FAILURES, Outcome

FORMAT = 1  # Of records, coreset files and the table. It is part of the key, so older records count as stale.
TEXT_COLUMNS = ("part", *GROUPS, "status", "reason", "key", "coreset")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # Spreadsheets run a cell that starts with one of these.


@dataclass(frozen=True, kw_only=True)
class Record:
    """A finished run. `data`, `code` and `coreset` are digests."""

    run: Run
    data: str
    code: str
    status: str
    reason: str
    coreset: str
    metrics: dict[str, Any]
    finished: float

    @property
    def key(self) -> str:
        return _key(self.run, self.data, self.code)

    def row(self) -> dict[str, Any]:
        """The run's line of the table. Apart from timings, it depends on nothing but the key."""
        metrics = {
            name: json.dumps(value) if isinstance(value, list) else value for name, value in self.metrics.items()
        }
        outcome = {"status": self.status, "reason": self.reason, **metrics}
        return self.run.axes() | outcome | self.run.fields() | {"threads": self.run.threads} | self.provenance()

    def provenance(self) -> dict[str, Any]:
        return {"solver_seed": self.run.solver_seed, "coreset": self.coreset, "key": self.key, "format": FORMAT}


def _key(run: Run, data: str, code: str) -> str:
    return digest(FORMAT, run.identity, data, code)


def coreset_digest(summary: Summary | None) -> str:
    return "" if summary is None else fingerprint(summary.X, summary.y, summary.weights, summary.indices)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` in one step once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial.{path.name}")
    yield partial
    partial.replace(path)


@dataclass(frozen=True)
class Store:
    """Files are replaced whole, the record last, so a sweep that is killed leaves only complete runs."""

    folder: Path

    def finished(self, run: Run, data: Split) -> Record | None:
        """The run's record, unless it is missing, stale, damaged or a failure that deserves another try."""
        path = self.folder / "runs" / f"{_key(run, data.fingerprint, code_digest(run))}.json"
        try:
            stored = json.loads(path.read_bytes())
        except (FileNotFoundError, json.JSONDecodeError):
            return None
        del stored["format"]
        return None if stored["status"] in FAILURES else Record(**stored | {"run": run})

    def save(self, run: Run, data: Split, outcome: Outcome) -> Record:
        n, d = data.train.X.shape
        record = Record(
            run=run,
            data=data.fingerprint,
            code=code_digest(run),
            status=outcome.status,
            reason=outcome.reason,
            coreset=coreset_digest(outcome.summary),
            metrics={"n": n, "d": d, **outcome.metrics},
            finished=time.time(),
        )
        if outcome.summary is not None:
            arrays: Any = {
                name: value for name, value in vars(outcome.summary).items() if isinstance(value, np.ndarray)
            }
            with replacing(self.folder / "coresets" / f"{record.key}.npz") as path:
                np.savez(path, format=FORMAT, **arrays)
        with replacing(self.folder / "runs" / f"{record.key}.json") as path:
            path.write_text(json.dumps({"format": FORMAT, **asdict(record)}), encoding="utf-8")
        return record

    def write_table(self, rows: list[dict[str, Any]]) -> None:
        table = pd.DataFrame([{name: _as_text(value) for name, value in row.items()} for row in rows], dtype=object)
        for name in ("max_discrepancy", "build_seconds"):
            table[name] = table.get(name)
        last = [name for name in table if "." in name] + ["threads", "solver_seed", "coreset", "key", "format"]
        with replacing(self.folder / "runs.csv") as path:
            table[[name for name in table if name not in last] + last].to_csv(path, index=False)


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def read_table(folder: Path) -> pd.DataFrame:
    """An experiment's `runs.csv`, one row a run."""
    path = folder / "runs.csv"
    if not path.is_file():
        raise ConfigError(f"there is no {path}; run the experiment first")
    types = dict.fromkeys(TEXT_COLUMNS, str)
    table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""], low_memory=False)
    if "format" not in table or (table["format"] != FORMAT).any():
        raise ConfigError(f"{path} is not a run table of format {FORMAT}; run the experiment again")
    return table.fillna(dict.fromkeys(TEXT_COLUMNS, ""))
