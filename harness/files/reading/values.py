"""What a field of text means: a number in some notation, a missing value, or a level of a text column."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halver.harness.files.reading.arrays import to_floats, to_mask, to_numpy
from halver.harness.files.reading.names import level_name

MISSING_LABELS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
"""How statistics packages, spreadsheets and databases write a missing value, in lower case."""

MISSING_NUMBERS = MISSING_LABELS | {
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "none"),
    *(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")),
    *("#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"),
}
"""These too stand for no usable number, though some of them are fair names for a class."""

TRUTHS = {"true": 1.0, "false": 0.0}
MINUS = "\N{MINUS SIGN}"
_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"


@dataclass(frozen=True)
class Notation:
    """A way to write numbers: the decimal mark, and the marks allowed between thousands."""

    decimal: str
    grouping: str = ""

    @property
    def unsigned(self) -> str:
        """A regular expression for a number with no sign."""
        whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{self.grouping}][0-9]{{3}})+)" if self.grouping else "[0-9]+"
        return f"(?:{whole}(?:[{self.decimal}][0-9]*)?|[{self.decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"

    def matches(self, fields: pa.Array) -> pa.Array:
        """Which of these trimmed fields are numbers in this notation."""
        return pc.match_substring_regex(fields, f"^[-+{MINUS}]?{self.unsigned}$")

    def plain(self, fields: pa.Array) -> pa.Array:
        """Numbers in this notation, rewritten as programs write them."""
        fields = pc.replace_substring_regex(fields, f"[+{self.grouping}]", "")
        return pc.replace_substring(pc.replace_substring(fields, self.decimal, "."), MINUS, "-")


PLAIN = Notation(".")
NOTATIONS = {".": Notation(".", "," + _SPACES), ",": Notation(",", "." + _SPACES)}

_ANY_NUMBER = "|".join(notation.unsigned for notation in NOTATIONS.values())
NUMBER_LIKE = f"^[-+{MINUS}($€£¥ ]*(?:{_ANY_NUMBER})[-)%$€£¥ \N{NO-BREAK SPACE}]*$|^(?i:true|false)$"
"""What a person means as a number, including forms such as (12.5), $3 and 40% that are refused rather than read."""


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_numeric(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(kind) for test in tests)


def trimmed(column: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(column.cast(pa.string()))


def levels(column: pa.Array) -> tuple[list[str], np.ndarray]:
    """The level of each distinct value, and each row's position among those."""
    coded = pc.dictionary_encode(column.cast(pa.string()), null_encoding="encode")
    return [level_name(text) for text in coded.dictionary.to_pylist()], to_numpy(coded.indices, np.int32)


def plain_numbers(column: pa.Array) -> np.ndarray | None:
    """The column's values if it holds nothing but numbers as programs write them: the fast and usual case."""
    try:
        return to_floats(column)
    except pa.ArrowInvalid:
        return None


def numbers(column: pa.Array, notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """The column's values, NaN where there is none, and the rows whose text is neither a number nor a missing value."""
    if notation.decimal == "." or is_numeric(column.type):
        values = plain_numbers(column)
        if values is not None:
            return values, np.empty(0, int)
    fields = trimmed(column)
    flags = notation.matches(fields)
    good = to_mask(flags)
    values = np.empty(len(fields))
    values[good] = to_floats(notation.plain(fields.filter(flags)))
    names, codes = levels(fields.filter(pc.or_kleene(pc.invert(flags), flags.is_null())))
    words = [name.lower() for name in names]
    values[~good] = np.array([TRUTHS.get(word, np.nan) for word in words])[codes]
    unreadable = np.array([word not in TRUTHS and word not in MISSING_NUMBERS for word in words], bool)
    return values, np.flatnonzero(~good)[unreadable[codes]]


def holds_numbers(column: pa.Array) -> bool | None:
    """Whether at least half of the fields that say anything are meant as numbers; None if none says anything."""
    values = plain_numbers(column)
    if values is not None:
        return True if np.isfinite(values).any() else None
    fields = trimmed(column)
    flags = pc.match_substring_regex(fields, NUMBER_LIKE)
    names, codes = levels(fields.filter(pc.invert(flags)))
    words = int(np.array([name.lower() not in MISSING_NUMBERS for name in names], bool)[codes].sum())
    count = int(to_mask(flags).sum())
    return count >= words if count or words else None


def find_notation(columns: list[pa.Array], *, point_by_default: bool) -> Notation:
    """The notation of a file's numeric columns. A file whose numbers read differently in the two is refused."""
    if all(plain_numbers(column) is not None for column in columns) and (
        point_by_default or any(map(_has_decimal_point, columns))
    ):
        return PLAIN
    fields = pc.unique(pa.concat_arrays([trimmed(column) for column in columns]))
    plain, point, comma = (to_mask(notation.matches(fields)) for notation in (PLAIN, *NOTATIONS.values()))
    if (comma & ~point).sum() > (point & ~comma).sum():
        return NOTATIONS[","]
    if not (point & ~comma).any():
        marked = to_mask(pc.match_substring_regex(fields, "," if point_by_default else "[.,]"))
        if (marked & point).any():
            unclear = fields[int(np.argmax(marked & point))].as_py()
            raise ValueError(
                f"the mark in {unclear!r} could be a decimal mark or a thousands separator; "
                "give the file's decimal mark with --decimal . or --decimal ,"
            )
    return NOTATIONS["."] if (point & ~plain).any() else PLAIN


def _has_decimal_point(column: pa.Array) -> bool:
    """Whether some plain number has a point that cannot be parting thousands."""
    return bool(to_mask(pc.match_substring_regex(column, r"\.([0-9]{1,2}|[0-9]{4,})$|^-?0\.")).any())
