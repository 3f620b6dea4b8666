"""Arguments that several commands share."""

import argparse
from pathlib import Path

from halver.harness.config.library import Library, allow_imports_from
from halver.harness.config.settings import Experiment, load
from halver.harness.errors import ConfigError


def add_results_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--results", type=Path, default=Path("results"), help="the folder of all results")


def parse_experiment(argv: list[str], *, command: str, description: str) -> Experiment:
    """Compose the experiment that a command line names."""
    parser = argparse.ArgumentParser(prog=f"halver {command}", description=description)
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="Hydra overrides, such as experiment=smoke solver=uniform,hybrid size=64,256 loss.l2=10 runner.workers=1",
    )
    parser.add_argument("--config-dir", type=Path, help="a folder of your own YAML files (default: ./conf)")
    arguments = parser.parse_intermixed_args(argv)
    if arguments.config_dir and not arguments.config_dir.is_dir():
        raise ConfigError(f"--config-dir {arguments.config_dir} is not a folder")
    allow_imports_from(Path.cwd())
    return load(arguments.overrides, Library(arguments.config_dir or Path("conf")))
