"""`halver ui`: MLflow's interface on loopback."""

import argparse
import os
import sys

from halver.harness.commands.options import add_results_option
from halver.harness.errors import ConfigError
from halver.harness.records.tracking import VIEW, existing_store, tracking_uri

# MLflow's job runner is for language-model scorers, and would start several more processes.
SERVER_DEFAULTS = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="halver ui", description="Serve the MLflow interface on this machine.")
    parser.add_argument("--port", type=int, default=5000)
    add_results_option(parser)
    arguments = parser.parse_args(argv)
    uri = tracking_uri(arguments.results)
    if uri.startswith(("http://", "https://")):
        raise ConfigError("MLFLOW_TRACKING_URI names a server, which has its own interface; open that address")
    # Without `workflowType`, the interface opens on its pages for language models, where no run is shown.
    query = f"workflowType=machine_learning&viewStateShareKey={VIEW}"
    with existing_store(arguments.results) as client:
        experiments = client.search_experiments(filter_string="name != 'Default'")
    for experiment in experiments:
        link = f"http://127.0.0.1:{arguments.port}/#/experiments/{experiment.experiment_id}/runs?{query}"
        print(f"{experiment.name:12} {link}", flush=True)
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(arguments.port)]
    command += ["--workers", "1", "--no-serve-artifacts", "--uvicorn-opts=--no-access-log"]
    store = {"MLFLOW_BACKEND_STORE_URI": uri}  # As an argument, its password would show in the list of processes.
    os.execve(sys.executable, command, SERVER_DEFAULTS | dict(os.environ) | store)
