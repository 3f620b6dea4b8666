"""An experiment's folder: a record and a coreset for each run, and the table made from them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halver.harness.config.run import GROUPS, ConfigError, Run, digest
from halver.harness.data.split import Split, fingerprint
from halver.harness.protocols import Summary
from halver.harness.running.outcome import Outcome
from halver.harness.sources import Loaded, Sources

FORMAT = 1  # Of records, coreset files and the table.
TEXT_COLUMNS = ("part", *GROUPS, "status", "reason", "key", "coreset")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # Spreadsheets run a cell that starts with one of these.


@dataclass(frozen=True, kw_only=True)
class Record:
    """A finished run. `data`, `code` and `coreset` are digests, and `code` is that of the states in `loaded`."""

    run: Run
    data: str
    code: str
    status: str
    reason: str
    coreset: str
    metrics: dict[str, Any]
    finished: float
    loaded: Loaded = field(default_factory=dict)  # Release 0.1.0 did not record it.

    @property
    def key(self) -> str:
        return digest(FORMAT, self.run.identity, self.data, self.code)

    def row(self) -> dict[str, Any]:
        """The run's line of the table. Apart from timings, it depends on nothing but the key."""
        metrics = {
            name: json.dumps(value) if isinstance(value, list) else value for name, value in self.metrics.items()
        }
        outcome = {"status": self.status, "reason": self.reason, **metrics}
        return self.run.axes() | outcome | self.run.fields() | {"threads": self.run.threads} | self.provenance()

    def provenance(self) -> dict[str, Any]:
        return {"solver_seed": self.run.solver_seed, "coreset": self.coreset, "key": self.key, "format": FORMAT}


def read_record(path: Path) -> Record:
    stored = json.loads(path.read_bytes())
    if "loaded" in stored and stored.pop("checksum") != digest(stored):
        raise ValueError(f"{path} is damaged")
    if stored.pop("format") != FORMAT:
        raise ValueError(f"{path} is not a stored run of format {FORMAT}")
    return Record(**stored | {"run": Run.from_dict(stored["run"])})


def read_coreset(path: Path) -> Summary:
    with path.open("rb") as file, np.load(file) as arrays:
        return Summary(arrays["X"], arrays.get("y"), arrays["weights"], arrays.get("indices"))


def code_digest(loaded: Loaded) -> str:
    """It leaves out where the files are, so that two installations of the same code agree."""
    return digest({name: state for name, (_, state) in loaded.items()})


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

    def reusable(self, runs: list[Run], data: dict[str, Split]) -> dict[str, Record]:
        """By identity, the latest success of each run that is whole and was made from the present data and code."""
        fingerprints = {run.identity: data[run.data_identity].fingerprint for run in runs}
        sources, current = Sources(), []
        for path in self.folder.glob("runs/*.json"):
            with suppress(Exception):  # Damaged files raise errors of many kinds, and their runs are computed again.
                record = read_record(path)
                wanted = record.status == "ok" and record.data == fingerprints.get(record.run.identity)
                if wanted and record.loaded and sources.unchanged(record.loaded) and self._has_coreset(record):
                    current.append(record)
        return {record.run.identity: record for record in sorted(current, key=lambda record: record.finished)}

    def _has_coreset(self, record: Record) -> bool:
        return coreset_digest(read_coreset(self.folder / "coresets" / f"{record.key}.npz")) == record.coreset

    def save(self, run: Run, data: Split, outcome: Outcome) -> Record:
        n, d = data.train.X.shape
        record = Record(
            run=run,
            data=data.fingerprint,
            code=code_digest(outcome.loaded),
            status=outcome.status,
            reason=outcome.reason,
            coreset=coreset_digest(outcome.summary),
            metrics={"n": n, "d": d, **outcome.metrics},
            finished=time.time(),
            loaded=outcome.loaded,
        )
        if outcome.summary is not None:
            arrays: Any = {
                name: value for name, value in vars(outcome.summary).items() if isinstance(value, np.ndarray)
            }
            with replacing(self.folder / "coresets" / f"{record.key}.npz") as path:
                np.savez(path, format=FORMAT, **arrays)
        stored = {"format": FORMAT, **asdict(record)}
        with replacing(self.folder / "runs" / f"{record.key}.json") as path:
            path.write_text(json.dumps(stored | {"checksum": digest(stored)}), encoding="utf-8")
        return record

    def write_table(self, rows: list[dict[str, Any]]) -> None:
        texts = [{_as_text(name): _as_text(value) for name, value in row.items()} for row in rows]
        table = pd.DataFrame(texts, dtype=object)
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
    try:
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""], low_memory=False)
    except ValueError as error:
        raise ConfigError(f"{path} is damaged ({error}); run the experiment again") from error
    if not {*TEXT_COLUMNS, "format"} <= set(table) or (table["format"] != FORMAT).any():
        raise ConfigError(f"{path} is not a run table of format {FORMAT}; run the experiment again")
    return table.fillna(dict.fromkeys(TEXT_COLUMNS, ""))
