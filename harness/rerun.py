"""`halver rerun`: repeat a logged run from its MLflow id."""

import argparse
import json
import math
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any

from halver.harness.config.library import allow_imports_from
from halver.harness.config.run import ConfigError, Run
from halver.harness.keys import code_digest
from halver.harness.plan import load_data
from halver.harness.running.worker import Worker
from halver.harness.status import refusing
from halver.harness.store import coreset_digest
from halver.harness.tracking import connect
from halver.harness.ui import add_results_option, existing_uri


@refusing
def main(argv: list[str]) -> int:
    """The exit status is 0 if the coreset is identical, and 1 if not. Nothing is stored or logged."""
    parser = argparse.ArgumentParser(prog="halver rerun", description="Repeat a logged run and compare its coreset.")
    parser.add_argument("run_id", help="the run's id in MLflow")
    add_results_option(parser)
    arguments = parser.parse_args(argv)
    logged = _fetch(arguments.results, arguments.run_id)
    tags = logged.data.tags
    if "config.solver" not in tags:
        raise ConfigError(f"run {arguments.run_id} was not logged by halver")
    run = Run.from_dict({field.name: json.loads(tags[f"config.{field.name}"]) for field in fields(Run)})
    allow_imports_from(Path.cwd())
    for _, component in run.components():
        component.create()
    data = load_data([run])[run.data_identity]
    with closing(Worker()) as worker:
        outcome = worker(run, data, math.inf)

    print(logged.info.run_name)
    for name, now in (("data", data.fingerprint), ("code", code_digest(run))):
        print(f"{name}: {'unchanged' if tags[name] == now else 'changed since the run was logged'}")
    if outcome.status != "ok":
        print(f"{outcome.status}: {outcome.reason}")
        return 1
    if "max_discrepancy" in logged.data.metrics:
        print(
            f"max discrepancy: {logged.data.metrics['max_discrepancy']:.6g}, now "
            f"{outcome.metrics['max_discrepancy']:.6g}"
        )
    identical = coreset_digest(outcome.summary) == tags["coreset"]
    print(f"coreset: {'identical' if identical else 'different'}")
    return int(not identical)


def _fetch(results: Path, run_id: str) -> Any:
    existing_uri(results)
    client = connect(results)
    from mlflow.exceptions import MlflowException

    try:
        return client.get_run(run_id)
    except MlflowException as error:
        raise ConfigError(error.message) from error
