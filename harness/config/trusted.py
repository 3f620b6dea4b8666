"""The classes that a run from a tracking store may name. Whoever can write to the store must not get to run code."""

from pathlib import Path

import yaml

from halver import solvers
from halver.harness.config.library import PACKAGED, config_errors
from halver.harness.config.run import Run, targets
from halver.harness.errors import ConfigError


def require_trusted(run: Run, own: Path) -> None:
    """Refuse a `_target_`, at any depth, that is neither a class of halver's nor named in the user's own files."""
    trusted = [f"halver.solvers.{name}" for name in solvers.__all__ if isinstance(getattr(solvers, name), type)]
    for path in (*PACKAGED.rglob("*.yaml"), *own.rglob("*.yaml")):
        with config_errors(), path.open("rb") as file:
            trusted += targets(yaml.safe_load(file))
    for group, component in run.components():
        for target in targets(component.config):
            if target not in trusted:
                raise ConfigError(
                    f"the run's {group} names {target!r}, which is neither one of halver's classes nor a _target_ in "
                    f"{own}/; if you trust it, name it in a YAML file there"
                )
