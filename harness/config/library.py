"""The YAML files that Hydra composes from: the packaged ones and the user's own."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

import halver.conf
from halver.harness.config.run import GROUPS
from halver.harness.errors import ConfigError

PACKAGED = Path(halver.conf.__file__).parent
FOLDERS = (*GROUPS, "measure", "runner", "experiment")


@contextmanager
def config_errors() -> Iterator[None]:
    """Report whatever Hydra, OmegaConf or the YAML parser rejects as a `ConfigError`."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise ConfigError(str(error).strip() or str(error.__cause__)) from error


def quoted(text: str) -> str:
    """Any text as one value in Hydra's grammar."""
    return QuotedString(text, Quote.single).with_quotes()


def escaped(text: str) -> str:
    """Any text as a value that OmegaConf resolves to that text."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def import_folders(own: Path) -> list[str]:
    """Where a `_target_`'s module may be, after Python's own path: here, beside the user's YAML folder, or in it."""
    around = [own.resolve().parent, own.resolve()] if own.is_dir() else []
    return list(dict.fromkeys(map(str, [Path.cwd(), *around])))


def allow_imports_from(folders: Iterable[str]) -> None:
    """Let a `_target_` name a module in these folders, which a console script does not put on the path."""
    sys.path += [folder for folder in dict.fromkeys(folders) if folder not in sys.path]


@dataclass(frozen=True)
class Library:
    """Finds options by group and name. `own` is the user's folder, laid out like the packaged one."""

    own: Path

    def __post_init__(self) -> None:
        for group in FOLDERS:
            for path in self.own.glob(f"{group}/*.yaml"):
                packaged = PACKAGED / group / path.name
                if packaged.exists() and packaged.read_bytes() != path.read_bytes():
                    raise ConfigError(f"{path} has the name of a packaged {group}, which would hide it; rename it")

    def names(self, group: str) -> list[str]:
        return sorted({path.stem for root in (PACKAGED, self.own) for path in root.glob(f"{group}/*.yaml")})

    def file(self, group: str, name: str) -> Path:
        packaged = PACKAGED / group / f"{name}.yaml"
        return packaged if packaged.exists() else self.own / group / packaged.name

    def require(self, group: str, name: Any) -> None:
        if name not in self.names(group):
            raise ConfigError(f"there is no {group} called {name!r}; choose from {', '.join(self.names(group))}")

    def compose(self, primary: str | None, overrides: list[str]) -> DictConfig:
        folder = quoted(f"file://{self.own.resolve().as_posix()}")
        search = [f"hydra.searchpath=[{folder}]"] if self.own.is_dir() else []
        with config_errors(), initialize_config_module(config_module="halver.conf", version_base="1.3"):
            return compose(primary, [*search, *overrides])

    def options(self, wanted: Iterable[tuple[str, str]]) -> dict[tuple[str, str], dict[str, Any]]:
        """The contents of each (group, name), from a single composition because each costs a tenth of a second."""
        slots = {pair: f"option{number}" for number, pair in enumerate(dict.fromkeys(wanted))}
        for group, name in slots:
            self.require(group, name)
        composed = self.compose(None, [f"+{group}@{slot}={quoted(name)}" for (group, name), slot in slots.items()])
        contents: Any = OmegaConf.to_container(composed)
        return {pair: contents.get(slot, {}) for pair, slot in slots.items()}
