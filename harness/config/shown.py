"""An experiment as `--cfg job` and `--info` print it. Hydra's own would miss the grid, which the harness expands."""

import inspect
from dataclasses import asdict
from typing import Any

import yaml
from hydra.utils import get_object

from halver.harness.config.grid import chosen_options, expand
from halver.harness.config.library import PACKAGED, import_folders
from halver.harness.config.run import SCALARS, Run, targets
from halver.harness.config.settings import Experiment
from halver.harness.errors import without_passwords

TOPICS = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def job(experiment: Experiment) -> str:
    """The settings and the grid as YAML, after every override."""
    return _yaml(_config(experiment, expand(experiment)))


def info(experiment: Experiment, topic: str) -> str:
    """One of Hydra's topics, or all of them, as YAML."""
    grid, library = expand(experiment), experiment.library
    files: dict[str, dict[str, str]] = {}
    for group, name in [("experiment", experiment.option), *chosen_options(experiment)]:
        files.setdefault(group, {})[name] = str(library.file(group, name).resolve())
    names = dict.fromkeys(name for run, _ in grid for _, each in run.components() for name in targets(each.config))
    own = [str(library.own.resolve())] if library.own.is_dir() else []
    topics = {
        "searchpath": {"configs": [str(PACKAGED), *own], "modules": import_folders(library.own)},
        "defaults": files,
        "plugins": {name: getattr(inspect.getmodule(get_object(name)), "__file__", None) for name in names},
        "config": _config(experiment, grid),
    }
    topic = topic.removesuffix("-tree")  # The files are listed by group either way.
    return _yaml(topics if topic == "all" else {topic: topics[topic]})


def _config(experiment: Experiment, grid: list[tuple[Run, str]]) -> dict[str, Any]:
    parts: dict[str, list[Run]] = {}
    for run, names in grid:
        for part in names.split("+"):
            parts.setdefault(part, []).append(run)
    settings = {name: value for name, value in asdict(experiment.settings).items() if name not in ("grid", "parts")}
    settings |= {"name": experiment.name, "results": str(experiment.settings.results), "runs": len(grid)}
    if experiment.settings.parts:
        return settings | {"parts": {part: _axes(runs) for part, runs in parts.items()}}
    return settings | {"grid": _axes(parts["main"])}


def _axes(runs: list[Run]) -> dict[str, Any]:
    """Each group's options by label, and each other axis's values."""
    groups: dict[str, Any] = {}
    for run in runs:
        for group, component in run.components():
            groups.setdefault(group, {})[component.label] = component.config
    return groups | {axis: list(dict.fromkeys(getattr(run, axis) for run in runs)) for axis in SCALARS}


class _Unaliased(yaml.SafeDumper):
    """Writes an option out in each part that has it."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _yaml(contents: dict[str, Any]) -> str:
    return without_passwords(yaml.dump(contents, Dumper=_Unaliased, sort_keys=False, allow_unicode=True)).rstrip()
