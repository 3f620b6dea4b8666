"""The sketch file: a NumPy archive of plain arrays and one JSON header, with no pickles."""

import dataclasses
import json
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import atomic_write
from .buffer import Batch, Buffer, joined

FORMAT, VERSION = "halver-sketch", 1
PACKAGE = "halver.solvers"
COLUMNS = ("X", "y", "weights", "positions")


class _RefusedError(ValueError):
    """A sound file that cannot be opened as asked."""


def described(value: Any) -> Any:
    """An option as JSON data. It is equal for equal options, and names built-in classes by name alone."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [described(item) for item in value]
    if isinstance(value, dict):
        return {str(name): described(item) for name, item in value.items()}
    if hasattr(value, "__qualname__"):  # A function or class inside a user's loss.
        return value.__qualname__
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        fields = {name: item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    own = type(value).__module__.startswith(PACKAGE)
    return {"type" if own else "custom": type(value).__name__, "fields": described(fields)}


def built(name: str, tree: Any, given: Any = None) -> Any:
    """The option that `tree` describes. `given` must match it, and is needed if it is not built in."""
    if given is not None:
        if described(given) != tree:
            raise _RefusedError(f"{name} differs from the one that the sketch was saved with, {tree}")
        return given
    if isinstance(tree, list):
        return [built(name, item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if "custom" in tree:
        raise _RefusedError(
            f"the sketch was saved with your own {tree['custom']}: pass it as Sketch.load(path, {name}=...)"
        )
    # Only the package's own frozen option classes can be named.
    kind = getattr(sys.modules[PACKAGE], tree["type"])
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        raise ValueError(f"it names {tree['type']!r}")
    return kind(**{field: built(name, item) for field, item in tree["fields"].items()})


def write(path: str | PathLike[str], header: dict[str, Any], levels: list[Buffer]) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, "levels": [level.count for level in levels], **header})
    arrays: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8)}
    for height, level in enumerate(levels):
        if level.count:
            batch = joined(level.batches)
            arrays |= {f"{name}{height}": array for name in COLUMNS if (array := getattr(batch, name)) is not None}
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[tuple[dict[str, Any], list[Buffer]]]:
    """The header and buffers. Whatever goes wrong while they are used is reported as a fault of the file."""
    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            if header["version"] > VERSION:
                raise _RefusedError(
                    f"{path} has sketch format {header['version']}, newer than {VERSION}: upgrade halver"
                )
            levels = []
            for height, count in enumerate(header["levels"]):
                level = Buffer()
                if count:
                    X, weights, positions = (archive[f"{name}{height}"] for name in ("X", "weights", "positions"))
                    level = level.plus(Batch(X, archive.get(f"y{height}"), weights, positions))
                levels.append(level)
            yield header, levels
        except _RefusedError:
            raise
        except (
            zipfile.BadZipFile,
            OSError,
            EOFError,
            LookupError,
            TypeError,
            ValueError,
            AttributeError,
            RuntimeError,
        ) as error:
            raise ValueError(f"{path} is truncated, damaged or not a halver sketch ({error})") from error
