"""Find the delimiter and the header of a text table from its first lines, and refuse to guess if they are unclear."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from halver.harness.files.reading.values import MISSING_NUMBERS, NUMBER_LIKE

DELIMITERS = "\t;|,"
"""In order of preference where several fit equally: the later ones turn up inside values more often."""

RISING_NAMES = 6
"""This many numbers rise by chance once in 720 rows, so a first row of them may be years or wavelengths."""

ROWS_PER_LEVEL = 10
"""A text column whose levels recur this often makes a first field that never recurs look like its name."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """What the user says of a text file's form. None means that it is found from the file."""

    delimiter: str | None = None
    header: bool | None = None
    skip: int | None = None
    decimal: str | None = None
    encoding: str = "utf-8"

    @classmethod
    def of(cls, options: object) -> "Format":
        """From the attributes of the same names."""
        return cls(**{name: getattr(options, name) for name in cls.__dataclass_fields__})

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(f"the delimiter must be one character, such as ';', not {self.delimiter!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.skip is not None and self.skip < 0:
            raise ValueError(f"the number of lines to skip cannot be negative, as {self.skip} is")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"unknown text encoding {self.encoding!r}") from None


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How to split a text file into rows."""

    delimiter: str
    padded: bool  # spaces after a delimiter belong to it
    header: tuple[str, ...] | None
    width: int
    trailing: bool  # rows end with a delimiter
    comment: str  # how a line among the rows starts if it is no row
    title_lines: int  # lines above the table
    data_line: int  # lines above the first row of data


@dataclass(frozen=True)
class _Record:
    first_line: int
    last_line: int
    fields: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(field.strip()) for field in self.fields)


def sniff(lines: list[str], told: Format) -> Dialect:
    """The dialect of a file that starts with these lines."""
    delimiter = told.delimiter or _delimiter(lines[told.skip :])
    padded = delimiter == " " or _padded(lines, delimiter)
    records = _records(lines, delimiter, padded=padded, skip=told.skip or 0)
    if not records:
        raise ValueError("it has no rows")
    width = _usual_width(records)[0]
    # The header may end with a delimiter where the rows do not, or the reverse.
    trailing = not any(record.fields[-1].strip() for record in records if len(record.fields) == width)
    for fields in (record.fields for record in records):
        if (len(fields) == width + 1 and not fields[-1].strip()) or (len(fields) == width - 1 and trailing):
            fields[:] = [*fields, ""][:width]
    start = 0 if told.skip is not None else _table_start(records, width)
    first, body = records[start], [record.fields for record in records[start + 1 :] if len(record.fields) == width]
    header = _is_header(first, body) if told.header is None else told.header
    titles = [record for record in records[:start] if not record.fields[0].startswith(("#", "sep="))]
    if titles and not header:
        raise ValueError(
            f"line {titles[0].first_line + 1} has {titles[0].filled} values where the rows below have {width}; "
            "correct it, or give the number of lines above the table with --skip and the delimiter with --delimiter"
        )
    return Dialect(
        delimiter=delimiter,
        padded=padded,
        header=tuple(first.fields) if header else None,
        width=len(first.fields),
        trailing=not any(record.fields[-1].strip() for record in records[start:]),
        comment="# " if any(fields[0].startswith("#") for fields in body) else "#",
        title_lines=first.first_line,
        data_line=first.last_line if header else first.first_line,
    )


def _records(lines: list[str], delimiter: str, *, padded: bool, skip: int = 0) -> list[_Record]:
    reader = csv.reader(lines[skip:], delimiter=delimiter, skipinitialspace=padded)
    records, done = [], skip
    for fields in reader:
        records.append(_Record(done, skip + reader.line_num, fields))
        done = records[-1].last_line
    return [record for record in records if record.filled]


def _usual_width(records: list[_Record]) -> tuple[int, float]:
    """The commonest number of fields (the greater, on a tie) and the share of the records that have it."""
    records = [record for record in records if not record.fields[0].startswith("#")] or records
    counts = Counter(len(record.fields) for record in records)
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    return width, counts[width] / max(len(records), 1)


def _padded(lines: list[str], delimiter: str) -> bool:
    """Whether quoted values open after a space, as in `1, "a, b"`, and never straight after the delimiter."""
    text = "".join(lines)
    return f'{delimiter} "' in text and f'{delimiter}"' not in text


def _delimiter(lines: list[str]) -> str:
    """The delimiter that gives most rows the same number of fields. Spaces count only between numbers."""
    shares = {}
    for delimiter in DELIMITERS:
        width, share = _usual_width(_records(lines, delimiter, padded=_padded(lines, delimiter)))
        if width > 1:
            shares[delimiter] = share
    if shares:
        return max(shares, key=shares.__getitem__)
    lines = [line for line in lines if not line.startswith("#")]
    words = [record.fields for record in _records(lines, " ", padded=True) if record.filled > 1]
    return " " if 2 * sum(any(map(_is_number, fields)) for fields in words) > len(lines) else ","


def _table_start(records: list[_Record], width: int) -> int:
    """The first record as wide as the table and over half as full as its rows: titles and group names are not."""
    rows = [position for position, record in enumerate(records) if len(record.fields) == width]
    usual = median(records[position].filled for position in rows)
    return next(position for position in rows if 2 * records[position].filled > usual)


def _is_number(field: str) -> bool:
    return re.search(NUMBER_LIKE, field.strip()) is not None


def _is_header(first: _Record, body: list[list[str]]) -> bool:
    """Whether the first row names the columns, judged by how each of its fields differs from those below it."""
    named, numeric, textual = 0, [], []
    for field, column in zip(first.fields, zip(*body, strict=True), strict=False):
        field, values = field.strip(), [value.strip() for value in column]
        values = [value for value in values if value.lower() not in MISSING_NUMBERS]
        if not values or field.lower() in MISSING_NUMBERS:
            continue
        if 2 * sum(map(_is_number, values)) < len(values):
            textual.append((field, values))
        elif _is_number(field):
            numeric.append((field, values))
        else:
            named += 1
    alike = len(numeric) + sum(field in values for field, values in textual)
    if named > alike or not (named or numeric):
        return bool(named) or not (alike or any(map(_is_number, first.fields)))

    # Numbers can be names too: pandas' 0, 1, 2, years or wavelengths.
    steps, below = _steps([field for field, _ in numeric]), _steps([values[0] for _, values in numeric])
    counting = set(steps) == {1} and set(below) != {1} and any(field not in values for field, values in numeric)
    rising = len(steps) + 1 >= RISING_NAMES and min(steps) > 0 and min(below, default=0) <= 0
    fractions = not any(value.isdigit() for _, values in numeric for value in values)
    if (named and (counting or rising)) or (counting and fractions):
        return True
    strangers = [field not in values for field, values in textual if ROWS_PER_LEVEL * len(set(values)) <= len(values)]
    if named or counting or rising or (strangers and all(strangers)):
        raise ValueError(
            f"line {first.first_line + 1} could be column names or data; say which with --header or --no-header"
        )
    return False


def _steps(fields: list[str]) -> list[float]:
    """The differences between neighbouring fields, if all are plain numbers."""
    try:
        return [float(after) - float(before) for before, after in pairwise(fields)]
    except ValueError:
        return []
