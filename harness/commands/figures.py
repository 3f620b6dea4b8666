"""`halver figures`: redraw from the stored table."""

from halver.harness.commands.options import experiment_of, experiment_parser
from halver.harness.errors import ConfigError
from halver.harness.records.table import read_table


def main(argv: list[str]) -> int:
    parser = experiment_parser("figures", "Redraw figures from an experiment's runs.csv.")
    experiment = experiment_of(parser, parser.parse_intermixed_args(argv))
    if experiment.changes:
        raise ConfigError(f"figures show the whole stored table; give {', '.join(experiment.changes)} to the sweep")
    experiment.painter()(read_table(experiment.folder), experiment.folder)
    print(f"Figures:  {experiment.folder / 'figures'}")
    return 0
