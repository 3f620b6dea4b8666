"""The command line of `halver sweep` and `halver figures`, composed into an experiment's settings."""

import argparse
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omegaconf import MISSING, OmegaConf

from halver.harness.config.library import Library, allow_imports_from, config_errors, escaped, quoted
from halver.harness.config.overrides import is_path, key_of, parsed
from halver.harness.config.run import AXES, ConfigError

GRID_KEYS = (*AXES, "measure")
TRACKING_FILES = ("mlflow.db", "mlflow.db-journal", "mlflow.db-shm", "mlflow.db-wal", ".mlflow.lock")  # In `results`.


@dataclass
class Settings:
    """The schema of `conf/config.yaml`, which describes each field. OmegaConf checks types and names against it."""

    name: str | None = MISSING
    results: Path = MISSING
    threads: int = MISSING
    time_limit: float = MISSING
    figures: str = MISSING
    runner: dict[str, Any] = MISSING
    grid: dict[str, Any] = MISSING
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    """Composed settings, and the command line's changes to the grid: a key such as `loss.l2`, and its override."""

    name: str
    settings: Settings
    changes: dict[str, str]
    library: Library

    @property
    def folder(self) -> Path:
        return self.settings.results / self.name


def parse(argv: list[str], *, command: str, description: str) -> Experiment:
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


def load(overrides: list[str], library: Library) -> Experiment:
    """Hydra composes the experiment; overrides of the grid's axes are kept aside, to be expanded by the harness."""
    chosen, changes, for_hydra = "default", {}, []
    for text in overrides:
        key = key_of(text)
        if key.partition(".")[0] in (*GRID_KEYS, "part"):
            changes[key] = text
            continue
        override = parsed(text)
        if override.is_sweep_override():
            raise ConfigError(f"{key} takes one value; only these take several: {', '.join(GRID_KEYS)}, part")
        if key == "experiment":
            chosen = str(override.value())
        elif key == "results" and is_path(override.value()):
            for_hydra.append(f"results={quoted(escaped(str(override.value())))}")
        else:
            for_hydra.append(text)
    library.require("experiment", chosen)
    composed = library.compose("config", [f"experiment={quoted(chosen)}", *for_hydra])
    with config_errors():
        settings: Any = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(Settings), composed))
    name = settings.name or chosen
    if Path(name).name != name or name == "..":
        raise ConfigError(f"name must be a plain folder name, not {name!r}")
    if name.lower() in TRACKING_FILES:
        raise ConfigError(f"the name {name!r} is reserved for MLflow's files in {settings.results}; choose another")
    if settings.threads < 1 or not settings.time_limit > 0:
        raise ConfigError("threads and time_limit must be positive")
    return Experiment(name, settings, changes, library)
