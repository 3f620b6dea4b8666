"""Decide what each column is for and how it becomes numbers. This reads only as much of the files as it must."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from halver.harness.files import cells
from halver.harness.files.cells import Notation
from halver.harness.files.columns import Columns
from halver.harness.files.delimited import Delimited
from halver.harness.files.libsvm import Libsvm
from halver.harness.files.numbering import Stretch, only_numbers_rows, stretch_of
from halver.harness.files.sources import Source, naming

POSITIONS = {"first": 0, "last": -1, "-1": -1}
NAMES_SHOWN = 12
ROW_NUMBERS = "row numbers"


@dataclass(frozen=True)
class Part:
    """Some rows of the input, with their place among the parts and the notation of their file's numbers."""

    number: int
    source: Source
    notation: Notation
    progress: Callable[[int], object] | None = None

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        """The source's blocks, with each one's rows reported as progress."""
        for row, block in self.source.blocks(names):
            yield row, block
            if self.progress is not None:
                self.progress(len(block))


Mapper = Callable[[Callable[[Part], Any], Sequence[Part]], Iterable[Any]]
"""`map`, or something that does the same on a cluster."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a row of the files becomes features, a target and a weight."""

    parts: tuple[Part, ...]
    features: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]  # of the text features, which get one column for each
    unused: dict[str, str]  # column -> why it is no feature
    target: str | None
    classes: tuple[str, ...] | tuple[float, ...] | None  # of a target that is no plain number, in order
    positive: int | None  # the one class that is told from the rest
    weights: str | None
    verbatim: frozenset[str]  # text columns in which nothing counts as missing
    drop_missing: bool
    center: np.ndarray | None = None
    scale: np.ndarray | None = None

    @property
    def width(self) -> int:
        return sum(self.spans)

    @property
    def spans(self) -> list[int]:
        """How many columns of X each feature takes."""
        return [len(self.levels[name]) if name in self.levels else 1 for name in self.features]

    @property
    def class_count(self) -> int:
        """How many class codes the target is given as."""
        return 2 if self.positive is not None else len(self.classes or ())

    @property
    def used(self) -> list[str]:
        return [name for name in (*self.features, self.target, self.weights) if name is not None]

    @property
    def unused_note(self) -> str:
        return f"Carried along but not used: {', '.join(f'{name!r} ({why})' for name, why in self.unused.items())}."


def plan(
    sources: Sequence[Source], columns: Columns, *, target: str, decimal: str | None = None, mapper: Mapper = map
) -> Layout:
    """Lay out these files for a target that is a "class", a "number", "either" of them, or "none" at all."""
    _check_same_columns(sources)
    names = sources[0].schema.names
    if isinstance(sources[0], Libsvm) and columns.target in (None, *POSITIONS):
        columns = replace(columns, target="label")
    if target != "none" and columns.target is None:
        raise ValueError("this loss needs --target: the column to predict, by name or as 'last'")
    columns = columns.renamed(partial(find_column, names=names, skipped=sources[0].row_labels))
    roles = [name for name in (columns.target, columns.weights) if name is not None]
    wanted = [name for name in columns.features or names if name not in (*roles, *columns.ignore)]
    unused = (
        {} if columns.features else {name: "row labels or no name" for name in wanted if name in sources[0].row_labels}
    )
    wanted = [name for name in wanted if name not in unused]
    if target == "none":
        columns = replace(columns, target=None, positive=None)
        roles = [] if columns.weights is None else [columns.weights]
    if not wanted:
        raise ValueError(f"no column is left to be a feature; the columns are {listed(names)}")

    kinds = _kinds(sources, [*wanted, *roles], columns.text)
    for name in roles:
        can_be_text = name != columns.weights and (target != "number" or columns.positive is not None)
        if kinds[name] != "numbers" and not (kinds[name] == "text" and can_be_text):
            raise ValueError(
                f"column {name!r} holds {kinds[name]}, where {'labels' if can_be_text else 'numbers'} are needed"
            )
    numeric = [name for name, kind in kinds.items() if kind == "numbers"]
    parts: list[Part] = []
    for source in sources:
        notation = cells.NOTATIONS[decimal] if decimal else _notation(source, numeric)
        parts += [Part(number, part, notation) for number, part in enumerate(source.split(), len(parts))]

    counted = {name: kinds[name] for name in wanted if kinds[name] == "text"}
    label = columns.target
    if label is not None and (target != "number" or columns.positive is not None):
        counted[label] = kinds[label]
    whole = [] if columns.features else _distinct_at_first(parts, [name for name in wanted if name in numeric])
    found, numbering = _survey(parts, counted, whole, columns, mapper)
    for name in wanted:
        if kinds[name] not in ("numbers", "text"):
            unused[name] = kinds[name]
        elif len(found.get(name, ())) > columns.max_levels:
            unused[name] = f"text with over {columns.max_levels} levels"
        elif name in found and len(found[name]) == 1 and not columns.features:
            unused[name] = "text with one level"
    if set(wanted) - {*unused, *numbering}:
        unused |= dict.fromkeys(numbering, ROW_NUMBERS)
    features = tuple(name for name in wanted if name not in unused)
    refused = {name: why for name, why in unused.items() if columns.features or not features}
    if refused:
        reasons = "; ".join(f"{name!r} holds {why}" for name, why in refused.items())
        raise ValueError(f"{'cannot use every feature' if features else 'no column can be a feature'}: {reasons}")
    classes = None if label is None else found.get(label)
    if classes is not None and target == "either" and columns.positive is None and _are_amounts(classes, columns):
        classes = None
    if classes is not None:
        _check_classes(classes, columns)
    return Layout(
        parts=tuple(parts),
        features=features,
        levels={name: found[name] for name in features if name in found},
        unused=unused,
        target=columns.target,
        classes=classes,
        positive=None if classes is None or columns.positive is None else _position(columns.positive, classes),
        weights=columns.weights,
        verbatim=frozenset(columns.text),
        drop_missing=columns.drop_missing,
    )


def find_column(asked: str, names: Sequence[str], skipped: frozenset[str]) -> str:
    """The column of this name, in any letter case if that is clear, or else the first or last unskipped one."""
    asked = cells.level_name(asked)
    if asked in names:
        return asked
    alike = [name for name in names if cells.level_name(name).casefold() == asked.casefold()]
    if len(alike) == 1:
        return alike[0]
    if asked in POSITIONS:
        return ([name for name in names if name not in skipped] or names)[POSITIONS[asked]]
    hint = "".join(f" (did you mean {name!r}?)" for name in get_close_matches(asked, names, 1))
    raise ValueError(
        f"there is no column {asked!r}{hint}; the columns are {listed(names)}. You may also say 'first' or 'last'"
    )


def missing_levels(name: str, *, target: str | None, verbatim: Iterable[str]) -> frozenset[str]:
    """The lower-case text that counts as missing in a text column. In a feature, '?' or 'NA' is one more level."""
    return frozenset() if name in verbatim else cells.MISSING_LABELS if name == target else frozenset({""})


def class_name(label: str | float) -> str:
    return label if isinstance(label, str) else f"{label:.15g}"


def listed(names: Sequence[object]) -> str:
    """Names for a message, quoted, with the middle of a long list left out."""
    shown = [*map(repr, names)]
    if len(shown) > NAMES_SHOWN:
        shown[NAMES_SHOWN - 1 : -1] = ["..."]
    return ", ".join(shown)


def _check_same_columns(sources: Sequence[Source]) -> None:
    first = sources[0]
    for other in sources[1:]:
        odd = sorted(set(first.schema.names) ^ set(other.schema.names))
        if odd:
            raise ValueError(f"{first.label} and {other.label} have different columns: only one has {odd[0]!r}")
        with naming(f"{first.label} and {other.label} have different types"):
            pa.unify_schemas([first.schema, other.schema], promote_options="permissive")


def _kinds(sources: Sequence[Source], names: list[str], text: Sequence[str]) -> dict[str, str]:
    """What each column holds: "numbers", "text" or a description. The first block with values in it decides."""
    kinds: dict[str, str] = {}
    empty = True
    for source in sources:
        with naming(source.label):
            for _, block in source.blocks(names):
                empty = False
                for name in (name for name in names if name not in kinds):
                    if kind := _kind(block[name], verbatim=name in text):
                        kinds[name] = kind
                if len(kinds) == len(names):
                    return kinds
    if empty:
        raise ValueError(f"{sources[0].label}: it has no rows of data")
    return {name: kinds.get(name, "no values") for name in names}


def _kind(column: pa.Array, *, verbatim: bool) -> str | None:
    if pa.types.is_null(column.type):
        return None
    if pa.types.is_dictionary(column.type) or (verbatim and not pa.types.is_nested(column.type)):
        return "text"
    if cells.is_numeric(column.type) or cells.is_text(column.type):
        return {True: "numbers", False: "text", None: None}[cells.holds_numbers(column)]
    return f"{column.type} values"


def _notation(source: Source, numeric: list[str]) -> Notation:
    written = [name for name in numeric if cells.is_text(source.schema.field(name).type)]
    # Where the comma is the decimal mark, spreadsheets part fields with semicolons or tabs.
    free_comma = isinstance(source, Delimited) and source.dialect.delimiter not in ", "
    with naming(source.label):
        for _, block in source.blocks(written) if written else ():
            return cells.find_notation(block.columns, point_by_default=not free_comma)
    return cells.PLAIN


def _distinct_at_first(parts: list[Part], names: list[str]) -> list[str]:
    """The columns whose first block could be of row numbers. No other is read to its end to find out."""
    for part in parts if names else ():
        with naming(part.source.label):
            for _, block in part.blocks(names):
                return [name for name in names if stretch_of(cells.numbers(block[name], part.notation)[0])]
    return []


def _survey(
    parts: list[Part], kinds: dict[str, str], numeric: list[str], columns: Columns, mapper: Mapper
) -> tuple[dict[str, tuple], list[str]]:
    """The levels of the columns in `kinds`, and those of the `numeric` columns that only number the rows."""
    if not kinds and not numeric:
        return {}, []
    surveys = list(mapper(partial(_survey_part, kinds=kinds, numeric=numeric, columns=columns), parts))
    levels = {name: tuple(sorted(set().union(*(found[name] for found, _ in surveys)))) for name in kinds}
    distinct = [name for name in numeric if all(name in stretches for _, stretches in surveys)]
    return levels, [
        name
        for name in distinct
        if only_numbers_rows(name, [one for _, stretches in surveys for one in stretches[name]])
    ]


def _survey_part(
    part: Part, *, kinds: dict[str, str], numeric: list[str], columns: Columns
) -> tuple[dict[str, set], dict[str, list[Stretch]]]:
    """A column is read only until it has too many levels, or a value that no row number would have."""
    found: dict[str, set] = {name: set() for name in kinds}
    stretches: dict[str, list[Stretch]] = {name: [] for name in numeric}
    with naming(part.source.label):
        for _, block in part.blocks([*kinds, *numeric]):
            counting = [name for name in kinds if len(found[name]) <= columns.max_levels]
            if not counting and not stretches:
                break
            for name in counting:
                if kinds[name] == "numbers":
                    values = np.unique(cells.numbers(block[name], part.notation)[0])
                    found[name].update(values[np.isfinite(values)].tolist())
                else:
                    missing = missing_levels(name, target=columns.target, verbatim=columns.text)
                    found[name].update(level for level in cells.levels(block[name])[0] if level.lower() not in missing)
            for name in list(stretches):
                stretch = stretch_of(cells.numbers(block[name], part.notation)[0])
                if stretch is None:
                    del stretches[name]
                else:
                    stretches[name].append(stretch)
    return found, stretches


def _are_amounts(values: tuple, columns: Columns) -> bool:
    """Whether a target's distinct values are numbers that cannot be the codes of classes."""
    if not all(isinstance(value, float) for value in values):
        return False
    return not (2 <= len(values) <= columns.max_levels and all(value.is_integer() for value in values))


def _check_classes(classes: tuple, columns: Columns) -> None:
    if len(classes) > columns.max_levels:
        raise ValueError(
            f"the target {columns.target!r} has over {columns.max_levels} different values, too many for classes; "
            "use --loss least-squares if they are amounts, or raise --max-levels"
        )
    if len(classes) < 2:
        raise ValueError(f"the target {columns.target!r} needs at least two classes, and has {list(classes)}")


def _position(positive: str, classes: tuple) -> int:
    asked: str | float = cells.level_name(positive)
    if isinstance(classes[0], float):
        asked = float(cells.numbers(pa.array([asked]), cells.PLAIN)[0][0])
    if asked not in classes:
        raise ValueError(f"no row has the class {positive!r}; the classes are {listed(classes)}")
    return classes.index(asked)
