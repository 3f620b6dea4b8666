"""One run's resolved configuration: all that is needed to repeat it."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from halver.harness.errors import ConfigError

GROUPS = ("dataset", "loss", "queries", "solver", "trainer")  # Axes whose values are YAML files.
SCALARS = ("size", "seed", "rows", "test_share", "scale")
AXES = (*GROUPS, *SCALARS)
RUN_COLUMNS = (  # Those of the run table that are neither a field nor a measure.
    *AXES,
    *("part", "status", "reason", "n", "d", "threads", "solver_seed", "split_seed", "coreset", "key", "format"),
)
DIGEST_CHARACTERS = 16  # 64 bits: short enough to read, and no collision among billions of runs.


def digest(*values: Any) -> str:
    """A short hash of JSON values that is the same in every process, and after they are stored and read back."""
    text = json.dumps(json.loads(json.dumps(values)), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_CHARACTERS]


def targets(config: Any) -> Iterator[Any]:
    """Every `_target_` in a config, at any depth. An experiment may write a nested one as `field._target_`."""
    if isinstance(config, list):
        for value in config:
            yield from targets(value)
    elif isinstance(config, dict):
        for key, value in config.items():
            if str(key).rpartition(".")[2] == "_target_" and value is not None:
                yield value
            yield from targets(value)


def _shielded(config: Any) -> Any:
    """Hydra resolves `${` more than once as it instantiates, so text that has one is rebuilt from an encoded form."""
    if isinstance(config, list):
        return [_shielded(value) for value in config]
    if isinstance(config, dict):
        return {key: _shielded(value) for key, value in config.items()}
    if isinstance(config, str) and "${" in config:
        return {"_target_": "urllib.parse.unquote", "string": quote(config)}
    return config


@dataclass(frozen=True)
class Component:
    """An option of a config group with its overrides applied, and its name in tables and figures."""

    label: str
    config: dict[str, Any]

    def create(self) -> Any:
        """The configured object, or None for an option without a `_target_`."""
        try:
            return instantiate(_shielded(self.config), _convert_="all") if self.config.get("_target_") else None
        except InstantiationException as error:
            raise ConfigError(f"{self.label}: {error.__cause__ or error}") from error

    def fields(self) -> dict[str, Any]:
        """The plain settings, without nested objects."""
        plain = str | int | float | bool
        return {name: value for name, value in self.config.items() if isinstance(value, plain) and name[0] != "_"}


@dataclass(frozen=True, kw_only=True)
class Run:
    """One point of the grid."""

    dataset: Component
    loss: Component
    queries: Component
    solver: Component
    trainer: Component
    measures: tuple[Component, ...]
    size: int
    seed: int
    rows: int | None
    test_share: float
    scale: bool
    threads: int
    split_seed: int | None = None  # None is the split that all seeds share.

    @classmethod
    def from_dict(cls, config: dict[str, Any]) -> "Run":
        """The inverse of `to_dict`."""
        groups: dict[str, Any] = {group: Component(**config[group]) for group in GROUPS}
        groups["measures"] = tuple(Component(**each) for each in config["measures"])
        return cls(**config | groups)

    def to_dict(self) -> dict[str, Any]:
        """Plain values. The shared split goes unmentioned, as in the runs that release 0.1.0 stored."""
        return {name: value for name, value in asdict(self).items() if name != "split_seed" or value is not None}

    @cached_property
    def identity(self) -> str:
        """Equal for equal configurations, whatever the data and code."""
        return digest(self.to_dict())

    @cached_property
    def problem_identity(self) -> str:
        """Equal for runs that can share their rows, reference fits and full-data sums."""
        return digest(self.dataset.config, self.rows, self.test_share, self.scale, self.split_seed, self.loss.config)

    @property
    def solver_seed(self) -> int:
        """Derived from names, never from order. Solvers that are compared with each other get the same one."""
        return int(digest(self.dataset.label, self.loss.label, self.size, self.seed)[:7], 16)

    def components(self) -> list[tuple[str, Component]]:
        """Every component, with the name of its group."""
        return [(group, getattr(self, group)) for group in GROUPS] + [("measure", each) for each in self.measures]

    def parameters(self) -> dict[str, Any]:
        """The run's place on every axis, and its components' plain settings under names such as `loss.l2`."""
        labels = {group: getattr(self, group).label for group in GROUPS}
        fields = {f"{group}.{name}": value for group in GROUPS for name, value in getattr(self, group).fields().items()}
        split = {} if self.split_seed is None else {"split_seed": self.split_seed}
        return labels | fields | {name: getattr(self, name) for name in (*SCALARS, "threads", "solver_seed")} | split
