"""Users' files, and scikit-learn's two large downloads, as data sets for sweeps."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from halver.harness.files.encoding.dropped import Dropped
from halver.harness.files.encoding.roles import MAX_LEVELS, Roles
from halver.harness.files.encoding.survey import survey
from halver.harness.files.reading.dialect import Format
from halver.harness.files.reading.opening import open_sources
from halver.harness.files.reading.source import Source
from halver.harness.protocols import Table
from halver.solvers import MAX_COLUMNS

OPTIONS_NOTE = "In a sweep, an option such as --drop-missing is written dataset.drop_missing=true."


@dataclass(frozen=True, kw_only=True)
class File:
    """Any file that `halver compress` reads. The fields are that command's options; the target is the last column."""

    path: str
    target: str | None = "last"
    positive: str | None = None
    features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    max_levels: int = MAX_LEVELS
    drop_missing: bool = False
    delimiter: str | None = None
    header: bool | None = None
    skip: int | None = None
    decimal: str | None = None
    encoding: str = "utf-8"

    def load(self) -> Table:
        try:
            return self._load()
        except ValueError as error:
            raise ValueError(f"{error}. {OPTIONS_NOTE}" if " --" in str(error) else str(error)) from error

    def columns(self) -> list[str]:
        """The names of the file's columns."""
        return list(self._sources()[0].schema.names)

    def _sources(self) -> list[Source]:
        return open_sources([Path(self.path).expanduser()], Format.of(self), labels=[self.path])

    def _load(self) -> Table:
        roles = Roles(
            target=None if self.target is None else str(self.target),
            positive=None if self.positive is None else str(self.positive),
            features=_names(self.features),
            ignore=_names(self.ignore),
            text=_names(self.text),
            max_levels=self.max_levels,
            drop_missing=self.drop_missing,
        )
        table = survey(self._sources(), roles, target="none" if self.target is None else "either")
        encoder = table.encoder
        if encoder.width > MAX_COLUMNS:
            raise ValueError(f"{self.path}: it has {encoder.width:,} features, and a sweep takes {MAX_COLUMNS:,}")
        blocks = [(block.X, block.y, block.dropped) for part in table.parts for block in part.encoded(encoder)]
        features, targets, drops = zip(*blocks, strict=True)
        X, y, dropped = np.ascontiguousarray(np.concatenate(features)), np.concatenate(targets), sum(drops, Dropped())
        for line in [*table.unused_lines(), *(dropped.lines() if dropped.rows else ())]:
            print(f"{self.path}: {line}", file=sys.stderr)
        if not len(X):
            raise ValueError(f"{self.path}: every row has a missing value")
        if encoder.target is None:
            return Table(X)
        if not encoder.classes:
            return Table(X, target=y)
        if not encoder.target.is_text and encoder.positive is None:
            y = np.array(encoder.target.levels)[y]
            return Table(X, label=y, target=y)
        return Table(X, label=y, target=y.astype(float) if y.max() == 1 else None)


def _names(names: Sequence[str]) -> tuple[str, ...]:
    """YAML turns a name such as 2024 into a number, and one name is often given with no list around it."""
    return (str(names),) if isinstance(names, str | int) else tuple(map(str, names))


@dataclass(frozen=True, kw_only=True)
class Covertype:
    """581,012 forest plots (Blackard, Dean and Anderson; UCI): one cover type against the rest, or all seven."""

    positive: int | None = 2

    def load(self) -> Table:
        X, cover = _fetch("fetch_covtype")
        return _classes(np.asarray(X, float), cover if self.positive is None else cover == self.positive)


@dataclass(frozen=True, kw_only=True)
class KddCup:
    """494,021 network connections (Stolfo, Fan, Lee, Prodromidis and Chan; UCI): attack or not, from the numbers."""

    def load(self) -> Table:
        X, kind = _fetch("fetch_kddcup99")
        numeric = [not isinstance(value, bytes) for value in X[0]]
        return _classes(X[:, numeric].astype(float), kind != b"normal.")


def _fetch(name: str) -> tuple[np.ndarray, np.ndarray]:
    from sklearn import datasets

    try:
        return getattr(datasets, name)(return_X_y=True)
    except OSError as error:
        raise ValueError(f"scikit-learn's {name} could not get the data, which it downloads once: {error}") from error


def _classes(X: np.ndarray, label: np.ndarray) -> Table:
    return Table(X, label=label, target=label.astype(float) if label.dtype == bool else None)
