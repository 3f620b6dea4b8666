"""Expand an experiment into its runs, and reject a bad one before any of them starts."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from halver.harness.config import overrides
from halver.harness.config.library import Library, config_errors
from halver.harness.config.run import AXES, GROUPS, Component, Run
from halver.harness.config.settings import GRID_KEYS, Experiment
from halver.harness.errors import ConfigError
from halver.harness.protocols import Dataset, Measure, Solver
from halver.harness.training.scoring import Trainer
from halver.solvers import Loss

OPTION_GROUPS = (*GROUPS, "measure")
KINDS: dict[str, Any] = {
    "dataset": Dataset,
    "loss": Loss,
    "solver": Solver,
    "trainer": Trainer | None,
    "measure": Measure,
}
VALID: dict[str, tuple[Callable[[Any], bool], str]] = {
    "size": (lambda value: type(value) is int and value > 0, "a positive integer"),
    "seed": (lambda value: type(value) is int, "an integer"),
    "rows": (lambda value: value is None or (type(value) is int and value > 1), "an integer above 1, or null"),
    "test_share": (lambda value: type(value) in (int, float) and 0 <= value < 1, "at least 0 and below 1"),
    "scale": (lambda value: type(value) is bool, "true or false"),
}

Grid = dict[str, list[Any]]


def expand(experiment: Experiment) -> list[tuple[Run, str]]:
    """Each distinct run in the order of the config, with the parts it belongs to, joined by `+`."""
    settings, grids = experiment.settings, _grids(experiment)
    options = experiment.library.options(chosen_options(experiment))
    fields = {key: text for key, text in experiment.changes.items() if "." in key}
    for key in fields:
        if not any(_has(option, key, group) for (group, _), option in options.items()):
            raise ConfigError(f"{key} is not a field of any {key.partition('.')[0]} in this experiment")

    runs: dict[str, Run] = {}
    parts: dict[str, dict[str, None]] = {}
    for part, grid in grids.items():
        for group in OPTION_GROUPS:
            grid[group] = [
                component
                for entry in grid[group]
                for component in _components(group, entry, options[group, entry["name"]], fields, experiment.library)
            ]
        for axes in _combinations({axis: grid[axis] for axis in AXES}):
            split_seed = axes["seed"] if settings.resplit else None
            run = Run(**axes, measures=tuple(grid["measure"]), threads=settings.threads, split_seed=split_seed)
            runs[run.identity] = run
            parts.setdefault(run.identity, {})[part] = None
    _check_components(list(runs.values()))
    return [(run, "+".join(parts[identity])) for identity, run in runs.items()]


def chosen_options(experiment: Experiment) -> list[tuple[str, str]]:
    """The group and name of each YAML file that the grid uses."""
    grids = _grids(experiment).values()
    return list(
        dict.fromkeys((group, entry["name"]) for group in OPTION_GROUPS for grid in grids for entry in grid[group])
    )


def _grids(experiment: Experiment) -> dict[str, Grid]:
    """Each chosen part's axes: the shared grid, then the part's own, then the command line's."""
    settings, library = experiment.settings, experiment.library
    changes = {key: overrides.values(text, library) for key, text in experiment.changes.items() if "." not in key}
    parts = settings.parts or {"main": {}}
    axes = {key: values for key, values in changes.items() if key in GRID_KEYS}
    grids = {}
    for part in changes.get("part", parts):
        if part not in parts:
            raise ConfigError(f"there is no part called {part!r}; choose from {', '.join(parts)}")
        grids[part] = {key: _axis(key, values) for key, values in (settings.grid | parts[part] | axes).items()}
    return grids


def _axis(key: str, given: Any) -> list[Any]:
    if key not in GRID_KEYS:
        raise ConfigError(f"{key} is not an axis; the axes are {', '.join(GRID_KEYS)}")
    values = given if isinstance(given, list) else [given]
    if not values and key != "measure":
        raise ConfigError(f"the experiment gives no {key}")
    if key in OPTION_GROUPS:
        return [_entry(key, value) for value in values]
    valid, expected = VALID[key]
    for value in values:
        if not valid(value):
            raise ConfigError(f"{key} must be {expected}, not {value!r}")
    return values


def _entry(group: str, value: Any) -> dict[str, Any]:
    """The long form of an axis value: `{name: ..., label: ..., field: value}`."""
    if isinstance(value, dict):
        if not isinstance(value.get("name"), str):
            raise ConfigError(f"{group} {value} needs a name")
        return value
    if group == "dataset" and (Path(str(value)).suffix or "/" in str(value)):
        return {"name": "file", "path": str(value), "label": str(value)}
    return {"name": str(value)}


def _has(option: dict[str, Any], key: str, group: str) -> bool:
    """Whether a key such as `solver.method.swaps` names a field of this option."""
    head, *path = key.split(".")
    node: Any = option
    for step in path:
        if not isinstance(node, dict) or step not in node:
            return False
        node = node[step]
    return head == group


def _components(
    group: str, entry: dict[str, Any], option: dict[str, Any], fields: dict[str, str], library: Library
) -> list[Component]:
    """One component for each combination of the command line's values for the fields that this option has."""
    own = {name: value for name, value in entry.items() if name not in ("name", "label")}
    for name in own:
        if not _has(option, f"{group}.{name}", group):
            known = ", ".join(each for each in option if each != "_target_") or "none"
            raise ConfigError(f"{group} {entry['name']} has no field {name}; its fields are: {known}")
    texts = {key.partition(".")[2]: text for key, text in fields.items() if _has(option, key, group)}
    columns = {name: text for name, text in texts.items() if overrides.names_columns(option, name)}
    others = {name: overrides.values(text, library) for name, text in texts.items() if name not in columns}
    components = []
    for changed in _combinations(others):
        unnamed = _component(group, entry, option, changed)  # It knows the file, whose header decides what is a name.
        names = {name: overrides.column_values(text, unnamed, library) for name, text in columns.items()}
        for named in _combinations(names):
            components.append(_component(group, entry, option, {name: (changed | named)[name] for name in texts}))
    return components


def _combinations(grid: Grid) -> list[dict[str, Any]]:
    return [dict(zip(grid, point, strict=True)) for point in product(*grid.values())]


def _component(group: str, entry: dict[str, Any], option: dict[str, Any], changed: dict[str, Any]) -> Component:
    """The option with the entry's fields and then the command line's, resolved and labelled."""
    own = {name: value for name, value in entry.items() if name not in ("name", "label")}
    with config_errors():
        config = OmegaConf.create(option)
        for name, value in (own | changed).items():
            OmegaConf.update(config, name, overrides.as_typed(option, name, value), merge=False)
        if missing := OmegaConf.missing_keys(config):
            raise ConfigError(f"{group} {entry['name']} needs {', '.join(f'{group}.{key}' for key in missing)}")
        resolved: Any = OmegaConf.to_container(config, resolve=True)
    shown = changed if "label" in entry else own | changed
    details = ", ".join(f"{name}={value}" for name, value in shown.items())
    return Component(str(entry.get("label", entry["name"])) + (f"({details})" if details else ""), resolved)


def _check_components(runs: list[Run]) -> None:
    """Create each component once, so that a wrong class, field or value fails now."""
    seen: dict[tuple[str, str], Component] = {}
    for group, component in (pair for run in runs for pair in run.components()):
        if (group, component.label) not in seen:
            seen[group, component.label] = component
            created = component.create()
            if not isinstance(created, KINDS.get(group, object)):
                raise ConfigError(f"{group} {component.label}: a {type(created).__name__} cannot serve as a {group}")
        elif seen[group, component.label] != component:
            raise ConfigError(f"two different settings of {group} share the label {component.label!r}")
