"""Count the rows that are dropped for a missing value, by column and by class."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Dropped:
    """A row counts in each column where it lacks a value. `class_rows` counts all rows, dropped or not."""

    rows: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    by_class: Counter[str] = field(default_factory=Counter)
    class_rows: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Dropped") -> "Dropped":
        return Dropped(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def as_json(self) -> dict[str, Any]:
        classes = {name: {"dropped": self.by_class[name], "of": rows} for name, rows in sorted(self.class_rows.items())}
        return {"rows": self.rows, "by_column": dict(self.by_column.most_common()), "by_class": classes}

    def lines(self) -> Iterator[str]:
        yield f"Rows dropped for missing values: {self.rows:,}."
        if self.rows:
            yield f"  By column: {', '.join(f'{name!r} {count:,}' for name, count in self.by_column.most_common())}."
        if self.rows and self.class_rows:
            shares = {name: self.by_class[name] / rows for name, rows in self.class_rows.items()}
            counts = [
                f"{name!r} {self.by_class[name]:,} of {self.class_rows[name]:,} ({shares[name]:.0%})"
                for name in sorted(shares, key=lambda name: (-shares[name], name))
            ]
            yield f"  By class: {', '.join(counts)}."
