"""Decide what each column is for and how it becomes numbers. This reads only as much of the files as it must."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from halver.harness.files.encoding.encoder import Column, Encoder
from halver.harness.files.encoding.numbering import Stretch, only_numbers_rows, stretch_of
from halver.harness.files.encoding.roles import POSITIONS, RECURRING, Roles, listed
from halver.harness.files.encoding.table import FileTable, Part
from halver.harness.files.reading import values
from halver.harness.files.reading.names import level_name
from halver.harness.files.reading.source import Packing, Source, naming


def survey(sources: Sequence[Source], roles: Roles, *, target: str, mapper: Callable[..., Iterable] = map) -> FileTable:
    """The files as one table, for a target that is a "class", a "number", "either" of them, or "none" at all.

    `mapper` is `map`, or something that does the same on a cluster.
    """
    first = sources[0]
    if first.target is not None and roles.target in (None, *POSITIONS):
        roles = replace(roles, target=first.target)
    if target != "none" and roles.target is None:
        raise ValueError("this loss needs --target: the column to predict, by name or as 'last'")
    roles = roles.among(first.schema.names, first.row_labels)
    taken = (roles.target, roles.weights, *roles.ignore)
    wanted = [name for name in roles.features or first.schema.names if name not in taken]
    unused = {name: "row labels or no name" for name in wanted if name in first.row_labels and not roles.features}
    wanted = [name for name in wanted if name not in unused]
    if not wanted:
        raise ValueError(f"no column is left to be a feature; the columns are {listed(first.schema.names)}")
    if target == "none":
        roles = replace(roles, target=None, positive=None)

    may_be_classes = target != "number" or roles.positive is not None
    kinds = _kinds(sources, wanted, roles, may_be_classes=may_be_classes)
    parts = _parts(sources, [name for name in kinds if kinds[name] == "numbers"])
    columns = {name: _column(name, kinds[name], roles) for name in kinds}
    columns |= {name: _packed_column(name, sources) for name in kinds if kinds[name] == "packed"}
    label_name = roles.target if may_be_classes else None
    counted = [column for column in columns.values() if column.is_text or column.name == label_name]
    numeric = [name for name in wanted if kinds[name] == "numbers"]
    suspects = [] if roles.features else _distinct_at_first(parts, numeric)
    levels, numbering, rows = _scan(parts, counted, suspects, max(roles.max_levels, roles.max_recurring_levels), mapper)
    columns |= {name: replace(columns[name], levels=found) for name, found in levels.items()}

    most = max(roles.max_levels, min(roles.max_recurring_levels, rows // RECURRING))
    unused |= {name: why for name in wanted if (why := _why_unusable(columns[name], kinds[name], roles, most))}
    if set(wanted) - {*unused, *numbering}:
        unused |= dict.fromkeys(numbering, "row numbers")
    features = tuple(columns[name] for name in wanted if name not in unused)
    if unused and (roles.features or not features):
        reasons = "; ".join(f"{name!r} holds {why}" for name, why in unused.items())
        raise ValueError(f"{'cannot use every feature' if features else 'no column can be a feature'}: {reasons}")
    label = None if roles.target is None else _checked_target(columns[roles.target], target, roles)
    encoder = Encoder(
        features=features,
        target=label,
        positive=None if label is None or roles.positive is None else _position(roles.positive, label),
        weights=None if roles.weights is None else columns[roles.weights],
        drop_missing=roles.drop_missing,
    )
    text = {*roles.text, *unused, *(name for name in kinds if kinds[name] == "text")} - set(numbering)
    return FileTable(parts, encoder, unused, frozenset(text))


def _kinds(sources: Sequence[Source], features: list[str], roles: Roles, *, may_be_classes: bool) -> dict[str, str]:
    """What each column holds: "numbers", "text", "packed" or a description. Its first block of values decides."""
    others = [name for name in (roles.target, roles.weights) if name is not None]
    kinds = dict.fromkeys([*features, *others], "no values")
    kinds |= {name: "packed" for name in kinds if name in sources[0].packed}
    undecided, rows = [name for name in kinds if kinds[name] == "no values"], 0
    for block in chain.from_iterable(source.blocks(list(kinds)) for source in sources):
        kinds |= {name: _kind(block[name], as_text=name in roles.text) for name in undecided}
        undecided, rows = [name for name in undecided if kinds[name] == "no values"], rows + len(block)
        if not undecided:
            break
    if not rows:
        raise ValueError(f"{sources[0].label}: it has no rows of data")
    for name in others:
        may_be_text = name == roles.target and may_be_classes
        if kinds[name] != "numbers" and not (kinds[name] == "text" and may_be_text):
            needed = "labels" if may_be_text else "numbers"
            raise ValueError(f"column {name!r} holds {kinds[name]}, where {needed} are needed")
    return kinds


def _kind(column: pa.Array, *, as_text: bool) -> str:
    if pa.types.is_null(column.type):
        return "no values"
    if pa.types.is_dictionary(column.type) or (as_text and not pa.types.is_nested(column.type)):
        return "text"
    if values.is_numeric(column.type) or values.is_text(column.type):
        return {True: "numbers", False: "text", None: "no values"}[values.holds_numbers(column)]
    return f"{column.type} values"


def _column(name: str, kind: str, roles: Roles) -> Column:
    """In a text feature only an empty value is missing: '?' or 'NA' is one more level."""
    if name in roles.text:
        return Column(name, kind == "text")
    return Column(name, kind == "text", values.MISSING_LABELS if name == roles.target else frozenset({""}))


def _packed_column(name: str, sources: Sequence[Source]) -> Column:
    packings = [source.packed[name] for source in sources]
    return Column(name, packing=Packing(max(p.width for p in packings), max(p.filled for p in packings)))


def _parts(sources: Sequence[Source], numeric: list[str]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for source in sources:
        notation = source.notation(numeric)
        parts += [Part(number, run, notation) for number, run in enumerate(source.split(), len(parts))]
    return tuple(parts)


def _distinct_at_first(parts: Sequence[Part], names: list[str]) -> list[str]:
    """The columns whose first block could be of row numbers. No other is read to its end to find out."""
    if names:
        for part in parts:
            block = next(part.blocks(names), None)
            if block is not None:
                return [name for name in names if stretch_of(values.numbers(block[name], part.notation)[0])]
    return []


def _scan(
    parts: Sequence[Part], counted: list[Column], suspects: list[str], max_levels: int, mapper: Callable[..., Iterable]
) -> tuple[dict[str, tuple], list[str], int]:
    """One pass for the levels of the `counted` columns, and for the `suspects` that only number the rows.

    It also counts the rows, unless it can stop early.
    """
    if not counted and not suspects:
        return {}, [], 0
    levels, stretches, rows = zip(*mapper(partial(_scan_part, counted, suspects, max_levels), parts), strict=True)
    merged = {name: tuple(sorted(set().union(*(part[name] for part in levels)))) for name in levels[0]}
    numbering = [name for name in suspects if only_numbers_rows(name, [*chain(*(part[name] for part in stretches))])]
    return merged, numbering, sum(rows)


def _scan_part(counted: list[Column], suspects: list[str], max_levels: int, part: Part) -> tuple[dict, dict, int]:
    """A column is read only until it has too many levels, or a value that no row number would have."""
    levels: dict[str, set] = {column.name: set() for column in counted}
    stretches: dict[str, list[Stretch | None]] = {name: [] for name in suspects}
    rows = 0
    for block in part.blocks([*levels, *suspects]):
        rows += len(block)
        with naming(part.source.label):
            for column in counted:
                levels[column.name] |= column.distinct(block[column.name], part.notation)
            for name in suspects:
                stretches[name].append(stretch_of(values.numbers(block[name], part.notation)[0]))
        counted = [column for column in counted if len(levels[column.name]) <= max_levels]
        suspects = [name for name in suspects if stretches[name][-1] is not None]
        if not counted and not suspects:
            break
    return levels, stretches, rows


def _why_unusable(column: Column, kind: str, roles: Roles, max_levels: int) -> str | None:
    if kind not in ("numbers", "text", "packed"):
        return kind
    if len(column.levels) > max_levels:
        return f"text with over {max_levels:,} levels"
    if len(column.levels) == 1 and not roles.features:
        return "text with one level"
    return None


def _checked_target(column: Column, target: str, roles: Roles) -> Column:
    """The target with its classes as levels, or with no levels if it is a plain number."""
    count = len(column.levels)
    if roles.positive is None and not column.is_text and target != "class":
        are_codes = 2 <= count <= roles.max_levels and all(level.is_integer() for level in column.levels)
        return column if are_codes else replace(column, levels=())
    if count > roles.max_levels:
        raise ValueError(
            f"the target {column.name!r} has over {roles.max_levels} different values, too many for classes; "
            "use --loss least-squares if they are amounts, or raise --max-levels"
        )
    if count < 2:
        raise ValueError(f"the target {column.name!r} needs at least two classes, and has {list(column.levels)}")
    return column


def _position(positive: str, target: Column) -> int:
    asked = level_name(positive) if target.is_text else values.numbers(pa.array([positive]), values.PLAIN)[0][0]
    if asked not in target.levels:
        raise ValueError(f"no row has the class {positive!r}; the classes are {listed(target.levels)}")
    return target.levels.index(asked)
