"""Overrides in Hydra's grammar, except that the names of files and columns are taken as they are typed."""

import os
import re
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Transformer
from hydra.errors import OverrideParseException

from halver.harness.config.library import Library, escaped, quoted
from halver.harness.config.run import Component
from halver.harness.errors import ConfigError

PATH_KEYS = ("dataset", "dataset.path", "results")
FILE = "halver.harness.files.dataset.File"
NAME_FIELDS = ("target", "positive", "features", "ignore", "text")  # Those of FILE that name columns, or a label.


def key_of(text: str) -> str:
    return text.partition("=")[0].strip().lstrip("+~")


def is_path(value: Any) -> bool:
    return isinstance(value, str) and os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 (pathlib raises)


def parsed(text: str) -> Override:
    """The name of a file that exists is put in quotes, so that its commas and brackets are text."""
    key, _, value = text.partition("=")
    if key_of(text) in PATH_KEYS and is_path(value):
        text = f"{key}={quoted(value)}"
    try:
        return OverridesParser.create().parse_overrides([text])[0]
    except OverrideParseException as error:
        hint = """write key=value, or "key='value'" if the value has accents or symbols"""
        raise ConfigError(f"cannot read the override {text}: {hint}") from error


def values(text: str, library: Library) -> list[Any]:
    """`a,b`, `range(3)` and `glob(*)` give several values. So does `[a,b]`, on an axis but not on a field."""
    override = parsed(text)
    key, value = override.key_or_group, override.value()
    if override.is_delete() or override.is_interval_sweep():
        raise ConfigError(f"{text}: give {key} one value or a list of values")
    if isinstance(value, Glob):
        return value.filter(library.names(key))
    if override.is_sweep_override():
        return [Override._convert_value(each) for each in override.sweep_iterator(Transformer.identity)]
    return value if isinstance(value, list) and "." not in key else [value]


def names_columns(option: dict[str, Any], field: str) -> bool:
    return option.get("_target_") == FILE and field in NAME_FIELDS


def column_values(text: str, file: Component, library: Library) -> list[Any]:
    """The values of an override that names columns of this file. `a,b` is two values unless a column is called so."""
    key, _, value = text.partition("=")
    if not value.isidentifier() and value in _columns(file):
        return [value]
    if not re.search(r"""['"\\(]""", value):  # Bare words stay text: Hydra would read 007 as 7, and refuse >50K.
        value = re.sub(r"[^\[\],]+", lambda word: word[0] if word[0] == "null" else quoted(word[0].strip()), value)
    return values(f"{key}={value}", library)


def _columns(file: Component) -> list[str]:
    try:
        return file.create().columns()
    except (ValueError, OSError) as error:
        raise ConfigError(f"dataset {file.label}: {error}") from error


def as_typed(option: dict[str, Any], field: str, value: Any) -> Any:
    """A field's value for OmegaConf. `${` starts an interpolation, except in the name of a column or of a file."""
    if not (names_columns(option, field) or (field == "path" and is_path(value))):
        return value
    if isinstance(value, list):
        return [as_typed(option, field, each) for each in value]
    return escaped(value) if isinstance(value, str) else value
