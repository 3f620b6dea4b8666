"""`halver sweep`: run what is missing of an experiment."""

from halver.harness.commands.options import parse_experiment
from halver.harness.sweep import sweep


def main(argv: list[str]) -> int:
    description = "Run an experiment, log it to MLflow and draw its figures."
    return sweep(parse_experiment(argv, command="sweep", description=description))
