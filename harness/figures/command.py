"""`halver figures`: redraw from the stored table."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from halver.harness.config.run import Component, ConfigError
from halver.harness.config.settings import Experiment, parse
from halver.harness.status import refusing
from halver.harness.store import read_table


def painter(experiment: Experiment) -> Callable[[pd.DataFrame, Path], None]:
    """The function that the experiment's `figures` names."""
    return Component("figures", {"_target_": experiment.settings.figures, "_partial_": True}).create()


@refusing
def main(argv: list[str]) -> int:
    experiment = parse(argv, command="figures", description="Redraw an experiment's figures from its runs.csv.")
    if experiment.changes:
        raise ConfigError(f"figures show the whole stored table; give {', '.join(experiment.changes)} to the sweep")
    painter(experiment)(read_table(experiment.folder), experiment.folder)
    print(f"Figures:  {experiment.folder / 'figures'}")
    return 0
