"""The command line of `halver sweep` and `halver figures`, composed into an experiment's settings."""

import argparse
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Transformer
from hydra.errors import OverrideParseException
from omegaconf import MISSING, OmegaConf

from halver.harness.config.library import Library, allow_imports_from, config_errors, quoted
from halver.harness.config.run import AXES, ConfigError

GRID_KEYS = (*AXES, "measure")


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
    """Composed settings, and the command line's changes to the grid: a key such as `loss.l2` with its values."""

    name: str
    settings: Settings
    changes: dict[str, list[Any]]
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
        override = _parsed(text)
        key = override.key_or_group
        if key.partition(".")[0] in (*GRID_KEYS, "part"):
            changes[key] = _values(override, library)
        elif override.is_sweep_override():
            raise ConfigError(f"{key} takes one value; only these take several: {', '.join(GRID_KEYS)}, part")
        elif key == "experiment":
            chosen = str(override.value())
        else:
            for_hydra.append(text)
    library.require("experiment", chosen)
    composed = library.compose("config", [f"experiment={quoted(chosen)}", *for_hydra])
    with config_errors():
        settings: Any = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(Settings), composed))
    name = settings.name or chosen
    if Path(name).name != name or name == "..":
        raise ConfigError(f"name must be a plain folder name, not {name!r}")
    if settings.threads < 1 or not settings.time_limit > 0:
        raise ConfigError("threads and time_limit must be positive")
    return Experiment(name, settings, changes, library)


def _parsed(text: str) -> Override:
    """A data file's name is taken as it is, although Hydra's grammar gives commas and brackets a meaning."""
    key, _, value = text.partition("=")
    literal = key in ("dataset", "dataset.path") and os.path.isfile(value)  # noqa: PTH113 (long values raise in pathlib)
    try:
        return OverridesParser.create().parse_overrides([f"{key}={quoted(value)}" if literal else text])[0]
    except OverrideParseException as error:
        hint = """write key=value, or "key='value'" if the value has accents or symbols"""
        raise ConfigError(f"cannot read the override {text}: {hint}") from error


def _values(override: Override, library: Library) -> list[Any]:
    """`a,b`, `range(3)` and `glob(*)` give several values. So does `[a,b]`, on an axis but not on a field."""
    key, value = override.key_or_group, override.value()
    if override.is_delete() or override.is_interval_sweep():
        raise ConfigError(f"{override.input_line}: give {key} one value or a list of values")
    if isinstance(value, Glob):
        return value.filter(library.names(key))
    if override.is_sweep_override():
        return [Override._convert_value(each) for each in override.sweep_iterator(Transformer.identity)]
    return value if isinstance(value, list) and "." not in key else [value]
