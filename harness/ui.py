"""`halver ui`: MLflow's interface on loopback."""

import argparse
import os
import sys
from pathlib import Path

from halver.harness.config.run import ConfigError
from halver.harness.status import refusing
from halver.harness.tracking import VIEW, connect, tracking_uri

# MLflow's job runner is for language-model scorers, and would start several more processes.
SERVER_DEFAULTS = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}


def add_results_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--results", type=Path, default=Path("results"), help="the folder that holds mlflow.db")


def existing_uri(results: Path) -> str:
    """The tracking address, checked so that a wrong folder does not get a new, empty database."""
    if not os.environ.get("MLFLOW_TRACKING_URI") and not (results / "mlflow.db").is_file():
        raise ConfigError(f"there is no {results / 'mlflow.db'}; run a sweep first, or give --results")
    return tracking_uri(results)


@refusing
def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="halver ui", description="Serve the MLflow interface on this machine.")
    parser.add_argument("--port", type=int, default=5000)
    add_results_option(parser)
    arguments = parser.parse_args(argv)
    uri = existing_uri(arguments.results)
    if uri.startswith(("http://", "https://")):
        raise ConfigError("MLFLOW_TRACKING_URI names a server, which has its own interface; open that address")
    # Without `workflowType`, the interface opens on its pages for language models, where no run is shown.
    query = f"workflowType=machine_learning&viewStateShareKey={VIEW}"
    for experiment in connect(arguments.results).search_experiments(filter_string="name != 'Default'"):
        link = f"http://127.0.0.1:{arguments.port}/#/experiments/{experiment.experiment_id}/runs?{query}"
        print(f"{experiment.name:12} {link}", flush=True)
    server = ["server", "--backend-store-uri", uri, "--host", "127.0.0.1", "--port", str(arguments.port)]
    command = [
        sys.executable,
        "-m",
        "mlflow",
        *server,
        "--workers",
        "1",
        "--no-serve-artifacts",
        "--uvicorn-opts=--no-access-log",
    ]
    os.execve(sys.executable, command, SERVER_DEFAULTS | dict(os.environ))
