"""The sketch file: a NumPy archive of plain arrays, Arrow tables and one JSON header, with no pickles."""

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
from scipy import sparse

from ..atomic import atomic_write
from ..data import checks
from ..data.frames import Frame
from ..data.rows import Rows
from ..losses.base import Loss
from ..numerics.arrays import Array
from .buffer import Batch, Buffer, joined
from .contents import Contents, StreamShape

FORMAT, VERSION = "halver-sketch", 2
PACKAGE = "halver.solvers"
SIZES = np.geomspace(1e-9, 1e9, 37)  # Of the queries in a fingerprint.
COLUMNS = ("y", "weights", "positions")
SPARSE = ("X", "columns", "starts")  # A CSR array's data, indices and indptr.


class _RefusedError(ValueError):
    """A sound file that cannot be opened as asked."""


def described(value: Any) -> Any:
    """An option as JSON data. It is equal for equal options, and names built-in classes by name alone."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, float) and value != value:  # NaN would differ from itself.
        return "nan"
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [described(item) for item in value]
    if isinstance(value, dict):
        return {str(name): described(item) for name, item in value.items()}
    if hasattr(value, "__qualname__"):  # A function or class inside a user's loss.
        return value.__qualname__
    if is_built_in(value) and hasattr(value, "identity"):  # It has fields that are no part of what it is.
        fields = value.identity()
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        fields = {name: item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    return {"type" if is_built_in(value) else "custom": type(value).__name__, "fields": described(fields)}


def is_built_in(value: Any) -> bool:
    return type(value).__module__.startswith(PACKAGE)


def fingerprint(loss: Loss, rows: Rows) -> Array:
    """The loss of a few rows at queries of many sizes. It shows what private fields and functions do to a loss.

    Files hold it, so the rows and queries are part of the format.
    """
    probes = rows.take(np.arange(16) * len(rows) // 16)
    width = loss.query_width(rows.width, rows.classes)
    steps = np.cos(np.arange(len(SIZES) * width) ** 2).reshape(-1, width) * SIZES[:, None]
    near_rows = [probes.X[0] + steps] if width == rows.width else []
    with np.errstate(all="ignore"):
        return np.asarray(loss.values(probes.X, probes.y, np.concatenate([steps, *near_rows])), float)


def alike(first: Array | None, second: Array | None) -> bool:
    """Whether two fingerprints agree up to rounding, or one is unknown."""
    if first is None or second is None:
        return True
    noise = 1e-9 * np.abs(np.nan_to_num(first, posinf=0, neginf=0)).max(0)
    return first.shape == second.shape and bool(np.isclose(first, second, 1e-6, noise + 1e-12, equal_nan=True).all())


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


def write(path: str | PathLike[str], options: dict[str, Any], contents: Contents, loss_values: Array | None) -> None:
    header: dict[str, Any] = {"format": FORMAT, "version": VERSION, "options": options, "seen": contents.seen}
    header |= {"levels": [level.count for level in contents.levels], "total_weight": contents.total_weight}
    header["layout"] = contents.shape and dataclasses.asdict(contents.shape)
    header["kinds"] = ["array"] * len(contents.levels)
    arrays: dict[str, Any] = {} if loss_values is None else {"fingerprint": loss_values}
    for height, level in enumerate(contents.levels):
        if level.count:
            batch = joined(level.batches)
            header["kinds"][height], entries = _stored(batch.X)
            entries |= {name: array for name in COLUMNS if (array := getattr(batch, name)) is not None}
            arrays |= {f"{name}{height}": array for name, array in entries.items()}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def _stored(X: Any) -> tuple[str, dict[str, Array]]:
    """The kind of these rows, and the entries that hold them."""
    if isinstance(X, Frame):
        return X.library, {"X": X.to_bytes()}
    if sparse.issparse(X):
        return "sparse", dict(zip(SPARSE, (X.data, X.indices, X.indptr), strict=True))
    return "array", {"X": X}


def _restored(kind: str, entries: list[Array], shape: tuple[int, int]) -> Any:
    if kind != "sparse":
        return entries[0] if kind == "array" else Frame.from_bytes(entries[0], shape[1], kind)
    X = sparse.csr_array(tuple(entries), shape)
    X.check_format()
    return X


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[tuple[dict[str, Any], Contents, Array | None]]:
    """The options, contents and fingerprint. Whatever goes wrong while they are used is a fault of the file."""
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
            yield header["options"], _contents(header, archive), archive.get("fingerprint")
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


def _contents(header: dict[str, Any], archive: Any) -> Contents:
    """The rows, which must agree with all that the header says of them."""
    shape = None if header["layout"] is None else StreamShape(**header["layout"])
    levels, known = [], {"header", "fingerprint"}
    kinds = header["kinds"] if header["version"] > 1 else ["array"] * len(header["levels"])
    for height, (count, kind) in enumerate(zip(header["levels"], kinds, strict=True)):
        levels.append(Buffer())
        if checks.whole("a level's count", count, 0):
            names = [f"{name}{height}" for name in (SPARSE if kind == "sparse" else ["X"])]
            X = _restored(kind, [archive[name] for name in names], (count, header["layout"]["width"]))
            y, weights, positions = (archive.get(f"{name}{height}") for name in COLUMNS)
            if any(array.shape[0] != count for array in (X, weights, positions, weights if y is None else y)):
                raise ValueError(f"level {height} does not hold the {count} rows that the header says")
            batch = Batch(X, y, weights, positions)
            if shape is None or StreamShape.of(batch, shape.columns) != shape or not (weights > 0).all():
                raise ValueError(f"level {height} has other columns than the header says, or a weight of zero")
            levels[height] = Buffer().plus(batch)
            known |= {*names, *(f"{name}{height}" for name in COLUMNS)}
    if strays := set(archive) - known:
        raise ValueError(f"the header does not count the rows of {min(strays)}")
    contents = Contents(tuple(levels), checks.whole("seen", header["seen"], 0), shape)
    if contents.total_weight:
        positions = contents.rows().positions
        if positions.dtype.kind != "i" or not np.all(np.diff(np.r_[-1, positions, contents.seen]) > 0):
            raise ValueError(f"its rows are not distinct ones among the {contents.seen} seen")
    if not np.isclose(contents.total_weight, header.get("total_weight", contents.total_weight), 1e-9, 0):
        raise ValueError("its weights do not add up to the total in the header")
    return contents
