"""An experiment's file and a command line's overrides, composed into its settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omegaconf import MISSING, OmegaConf

from halver.harness.config.library import Library, config_errors, escaped, quoted
from halver.harness.config.overrides import is_path, key_of, parsed
from halver.harness.config.run import AXES, Component
from halver.harness.errors import ConfigError

GRID_KEYS = (*AXES, "measure")
TRACKING_FILES = ("mlflow.db", "mlflow.db-journal", "mlflow.db-shm", "mlflow.db-wal", ".mlflow.lock")  # In `results`.


@dataclass
class Settings:
    """The schema of `conf/config.yaml`, which describes each field. OmegaConf checks types and names against it."""

    name: str | None = MISSING
    results: Path = MISSING
    threads: int = MISSING
    time_limit: float = MISSING
    resplit: bool = MISSING
    artifacts: bool = MISSING
    figures: str = MISSING
    runner: dict[str, Any] = MISSING
    grid: dict[str, Any] = MISSING
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    """Composed settings, and the command line's changes to the grid: a key such as `loss.l2`, and its override."""

    name: str
    option: str  # Of the group `experiment`.
    settings: Settings
    changes: dict[str, str]
    library: Library

    @property
    def folder(self) -> Path:
        return self.settings.results / self.name

    def painter(self) -> Callable[[Any, Path], None]:
        """The function that `figures` names. It takes the run table and the experiment's folder."""
        return Component("figures", {"_target_": self.settings.figures, "_partial_": True}).create()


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
    return Experiment(name, chosen, settings, changes, library)
