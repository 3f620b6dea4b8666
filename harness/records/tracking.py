"""Mirror stored runs to MLflow. The store is the source of truth, so a failure here loses nothing."""

import json
import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from filelock import FileLock
from tqdm import tqdm

from halver.harness.config.settings import Experiment
from halver.harness.errors import ConfigError, without_passwords
from halver.harness.records.environment import environment
from halver.harness.records.store import Store, StoredRun
from halver.harness.running.outcome import FAILURES

# MLflow reads these when it is imported. The user's own values win.
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # Its own 7 retries wait minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
PAGE = 1000  # The most runs that every MLflow store returns at once.
VALID_NAME = re.compile(r"[\w -][\w. -]*(/[\w -][\w. -]*)*")  # Of a metric or a parameter, in every MLflow store.
MAX_NAME = 240  # MLflow takes 250 characters, which leaves room to tell apart names that become alike.
VIEW = "results"  # A saved view of the run list. MLflow's own shows no parameter or metric.
VIEW_COLUMNS = {
    "params": ("solver", "dataset", "loss", "size", "seed"),
    "metrics": ("max_discrepancy", "excess_loss", "build_seconds"),
}


def _view_tags() -> dict[str, str]:
    columns = [f"{kind}.`{name}`" for kind, names in VIEW_COLUMNS.items() for name in names]
    state = {"selectedColumns": columns, "searchFilter": "tags.stale = 'false'"}
    view = {"name": VIEW, "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    return {"mlflow.experimentKind": "custom_model_development", f"mlflow.sharedViewState.{VIEW}": json.dumps(view)}


def tracking_uri(results: Path) -> str:
    """The user's choice, or the local database, with any `%` or `?` in its path escaped."""
    from sqlalchemy import URL

    local = URL.create("sqlite", database=(results / "mlflow.db").resolve().as_posix())
    return os.environ.get("MLFLOW_TRACKING_URI") or local.render_as_string()


def connect(results: Path) -> Any:
    """An MLflow client. MLflow is imported only now, because that takes over a second."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for handler in logging.getLogger("mlflow").handlers:
        handler.addFilter(_hide_passwords)
    return MlflowClient(tracking_uri(results))


def _hide_passwords(entry: logging.LogRecord) -> bool:
    entry.msg, entry.args, entry.exc_info = without_passwords(entry.getMessage()), None, None
    return True


@contextmanager
def existing_store(results: Path) -> Iterator[Any]:
    """A client to read with. A wrong folder gets no new, empty database, and any failure becomes a `ConfigError`."""
    if not os.environ.get("MLFLOW_TRACKING_URI") and not (results / "mlflow.db").is_file():
        raise ConfigError(f"there is no {results / 'mlflow.db'}; run a sweep first, or give --results")
    try:
        yield connect(results)
    except Exception as error:
        raise ConfigError(f"MLflow: {without_passwords(error)}") from None


def _renamed(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values under names that MLflow takes. `recall@10` becomes `recall_10`, or `recall_10_` if that is taken."""
    valid = {name: value for name, value in values.items() if VALID_NAME.fullmatch(name) and len(name) <= MAX_NAME}
    for name in sorted(values.keys() - valid.keys()):
        plain = re.sub(r"[^\w -]", "_", name)[:MAX_NAME]
        while not plain or plain in valid:
            plain += "_"
        valid[plain] = values[name]
    return valid


class Tracker:
    """Logs each record exactly once. It stops trying once the store has failed, and the next sweep catches up."""

    def __init__(self, experiment: Experiment) -> None:
        self.failure = ""
        self._available = True
        self._results = experiment.settings.results
        self._store = Store(experiment.folder)
        self._artifacts = experiment.settings.artifacts
        self._experiment = ""
        self._earlier: dict[str, list[Any]] = {}
        self._environment = environment(experiment.library.own)
        with self._attempt():
            self._client = connect(self._results)
            self._experiment = self._open(experiment.name)
            for logged in self._search():
                self._earlier.setdefault(logged.data.tags.get("identity", ""), []).append(logged)

    def log(self, record: StoredRun, part: str) -> None:
        if not self._available:
            return
        with self._attempt():
            present = False
            for logged in self._earlier.pop(record.run.identity, []):
                tags, run_id, ended = logged.data.tags, logged.info.run_id, logged.info.status != "RUNNING"
                current = tags.get("key") == record.key
                same = (tags.get("status"), tags.get("coreset")) == (record.status, record.coreset)
                retried = logged.info.status == "FAILED" or not same
                if not ended or (current and retried):  # One that has not ended was half logged.
                    self._client.delete_run(run_id)
                    continue
                present |= current
                if tags.get("stale") != str(not current).lower():
                    self._client.set_tag(run_id, "stale", str(not current).lower())
            if not present:
                self._create(record, part)

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        """Sweeps in one folder take turns, because processes that race to create the database crash."""
        try:
            with FileLock(self._results / ".mlflow.lock"):
                yield
        except Exception as error:
            self.failure = without_passwords(f"{type(error).__name__}: {error}")
            refused = getattr(error, "error_code", "") == "INVALID_PARAMETER_VALUE"
            self._available = refused and bool(self._experiment)
            what = "refused a run, which is" if self._available else "is unavailable, so runs are"
            tqdm.write(f"MLflow {what} stored without it. {self.failure}", file=sys.stderr)

    def _open(self, name: str) -> str:
        experiment = self._client.get_experiment_by_name(name)
        local = not os.environ.get("MLFLOW_TRACKING_URI")
        artifacts = (self._store.folder / "artifacts").resolve().as_uri() if local else None
        if experiment is None:
            return self._client.create_experiment(name, artifacts, _view_tags())
        if self._artifacts and local and experiment.artifact_location != artifacts:
            self._stop_artifacts(f"The results have moved, and MLflow would write to {experiment.artifact_location}")
        if experiment.lifecycle_stage == "deleted":
            self._client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id

    def _search(self) -> Iterator[Any]:
        token = None
        while True:
            page = self._client.search_runs([self._experiment], max_results=PAGE, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _create(self, record: StoredRun, part: str) -> None:
        from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

        run, now = record.run, int(record.finished * 1000)
        tags = self._environment | {f"config.{name}": json.dumps(value) for name, value in run.to_dict().items()}
        tags |= {name: getattr(record, name) for name in ("key", "data", "code", "coreset", "status", "reason")}
        tags |= {"identity": run.identity, "part": part, "stale": "false"}
        name = f"{run.solver.label} | {run.dataset.label} | {run.loss.label} | size {run.size} | seed {run.seed}"
        start = now - int(1000 * record.metrics.get("build_seconds", 0))
        run_id = self._client.create_run(self._experiment, start, tags, name).info.run_id
        numbers = {key: value for key, value in record.metrics.items() if isinstance(value, int | float)}
        self._client.log_batch(
            run_id,
            metrics=[Metric(key, float(value), now, 0) for key, value in _renamed(numbers).items()],
            params=[Param(key, str(value)) for key, value in _renamed(run.parameters()).items()],
        )
        source = json.dumps({"tags": run.dataset.config})
        profile = json.dumps({"num_rows": record.metrics["n"], "num_columns": record.metrics["d"]})
        dataset = Dataset(run.dataset.label[:MAX_NAME], record.data, "code", source, profile=profile)
        self._client.log_inputs(run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])
        if self._artifacts:
            self._attach(run_id, record)
        self._client.set_terminated(run_id, "FAILED" if record.status in FAILURES else "FINISHED", now)

    def _attach(self, run_id: str, record: StoredRun) -> None:
        """A store may take runs and yet have nowhere for their files, so a failure here stops only the files."""
        try:
            with TemporaryDirectory() as folder:
                config = yaml.safe_dump(record.run.to_dict(), sort_keys=False, allow_unicode=True)
                Path(folder, "config.yaml").write_text(config, encoding="utf-8")
                if record.coreset:
                    shutil.copyfile(self._store.coreset_file(record), Path(folder, "coreset.npz"))
                self._client.log_artifacts(run_id, folder)
        except Exception as error:
            self._stop_artifacts(f"{type(error).__name__}: {error}")

    def _stop_artifacts(self, reason: str) -> None:
        self._artifacts = False
        tqdm.write(f"Runs are logged without their artifacts. {without_passwords(reason)}", file=sys.stderr)
