"""Users' files, and scikit-learn's two large downloads, as data sets for sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from halver.harness.files.columns import MAX_LEVELS, Columns
from halver.harness.files.dialect import Format
from halver.harness.files.encoding import encode
from halver.harness.files.layout import plan
from halver.harness.files.sources import open_source
from halver.harness.protocols import Table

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

    def _load(self) -> Table:
        told = Format(
            delimiter=self.delimiter, header=self.header, skip=self.skip, decimal=self.decimal, encoding=self.encoding
        )
        columns = Columns(
            target=None if self.target is None else str(self.target),
            positive=None if self.positive is None else str(self.positive),
            features=_names(self.features),
            ignore=_names(self.ignore),
            text=_names(self.text),
            max_levels=self.max_levels,
            drop_missing=self.drop_missing,
        )
        source = open_source(Path(self.path).expanduser(), told, label=self.path)
        layout = plan([source], columns, target="none" if self.target is None else "either", decimal=self.decimal)
        blocks = [(block.X, block.y) for part in layout.parts for block in encode(layout, part)]
        X = np.ascontiguousarray(np.concatenate([X for X, _ in blocks]))
        if not len(X):
            raise ValueError(f"{self.path}: every row has a missing value")
        if layout.target is None:
            return Table(X)
        y = np.concatenate([y for _, y in blocks])
        if layout.classes is not None:
            return Table(X, label=y, target=y.astype(float) if y.max() == 1 else None)
        are_classes = (y == np.round(y)).all() and len(np.unique(y)) <= self.max_levels
        return Table(X, label=y if are_classes else None, target=y)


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
