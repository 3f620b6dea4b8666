"""`halver rerun`: repeat a logged run from its MLflow id."""

import argparse
import json
import math
from contextlib import closing
from dataclasses import fields
from pathlib import Path

from halver.harness.commands.options import add_results_option
from halver.harness.config.library import allow_imports_from, import_folders
from halver.harness.config.run import Run
from halver.harness.config.trusted import require_trusted
from halver.harness.data.plan import load_data
from halver.harness.errors import ConfigError
from halver.harness.records.store import code_digest, coreset_digest
from halver.harness.records.tracking import existing_store
from halver.harness.running.worker import Worker


def main(argv: list[str]) -> int:
    """The exit status is 0 if the coreset is identical, and 1 if not. Nothing is stored or logged."""
    parser = argparse.ArgumentParser(prog="halver rerun", description="Repeat a logged run and compare its coreset.")
    parser.add_argument("run_id", help="the run's id in MLflow")
    add_results_option(parser)
    parser.add_argument("--config-dir", type=Path, default=Path("conf"), help="your own YAML files (default: ./conf)")
    arguments = parser.parse_args(argv)
    with existing_store(arguments.results) as client:
        logged = client.get_run(arguments.run_id)
    tags = logged.data.tags
    try:
        names = [field.name for field in fields(Run) if f"config.{field.name}" in tags]
        run = Run.from_dict({name: json.loads(tags[f"config.{name}"]) for name in names})
    except (KeyError, TypeError, ValueError):
        raise ConfigError(f"run {arguments.run_id} was not logged by halver, or its config is damaged") from None
    require_trusted(run, arguments.config_dir)
    allow_imports_from(import_folders(arguments.config_dir))
    for _, component in run.components():
        component.create()
    data = load_data([run])[run.problem_identity]
    with closing(Worker()) as worker:
        outcome = worker(run, data, math.inf)

    print(logged.info.run_name)
    for name, now in (("data", data.fingerprint), ("code", code_digest(outcome.loaded))):
        print(f"{name}: {'unchanged' if tags.get(name) == now else 'changed since the run was logged'}")
    if outcome.status != "ok":
        print(f"{outcome.status}: {outcome.reason}")
        return 1
    before, after = logged.data.metrics.get("max_discrepancy"), outcome.metrics.get("max_discrepancy")
    if before is not None and after is not None:
        print(f"max discrepancy: {before:.6g}, now {after:.6g}")
    identical = coreset_digest(outcome.summary) == tags.get("coreset")
    print(f"coreset: {'identical' if identical else 'different'}")
    return int(not identical)
