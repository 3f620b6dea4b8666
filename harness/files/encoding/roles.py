"""What the user says of a table's columns. `halver compress --help` imports this, so it loads no array library."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

from halver.harness.files.reading.names import level_name

MAX_LEVELS = 100
"""Enough for states, ports and product codes. Past it a column is mostly names, and would swamp the real features."""

RECURRING = 10
"""With fewer rows a level, a column of many levels is taken for names even if the model has room for them."""

POSITIONS = {"first": 0, "last": -1, "-1": -1}
NAMES_SHOWN = 12


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Which columns play which part. With no `features`, every usable column with no other part is one."""

    target: str | None = None
    positive: str | None = None
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    weights: str | None = None
    max_levels: int = MAX_LEVELS
    max_recurring_levels: int = 0  # A higher limit, for a feature with `RECURRING` rows a level or more.
    drop_missing: bool = False

    def __post_init__(self) -> None:
        if self.max_levels < 2:
            raise ValueError(f"the limit on levels must be at least 2, not {self.max_levels}")
        if self.target is not None and self.target == self.weights:
            raise ValueError(f"column {self.target!r} cannot be both the target and the weights")
        both = {self.target, self.weights} & set(self.features)
        if both:
            raise ValueError(f"column {both.pop()!r} cannot be a feature as well as the target or the weights")

    def among(self, names: Sequence[str], row_labels: Collection[str]) -> "Roles":
        """The same roles, with each column called by its exact name among these."""
        find = partial(_find_column, names=names, row_labels=row_labels)
        return replace(
            self,
            target=None if self.target is None else find(self.target),
            weights=None if self.weights is None else find(self.weights),
            features=tuple(dict.fromkeys(map(find, self.features))),
            ignore=tuple(map(find, self.ignore)),
            text=tuple(map(find, self.text)),
        )


def listed(names: Sequence[object]) -> str:
    """Names for a message, quoted, with the middle of a long list left out."""
    shown = [*map(repr, names)]
    if len(shown) > NAMES_SHOWN:
        shown[NAMES_SHOWN - 1 : -1] = ["..."]
    return ", ".join(shown)


def _find_column(asked: str, names: Sequence[str], row_labels: Collection[str]) -> str:
    """The column of this name, in any letter case if that is clear, or else the first or last that is no row label."""
    asked = level_name(asked)
    if asked in names:
        return asked
    alike = [name for name in names if level_name(name).casefold() == asked.casefold()]
    if len(alike) == 1:
        return alike[0]
    if asked in POSITIONS:
        return ([name for name in names if name not in row_labels] or names)[POSITIONS[asked]]
    close = get_close_matches(asked, names, 1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    raise ValueError(
        f"there is no column {asked!r}{hint}; the columns are {listed(names)}. You may also say 'first' or 'last'"
    )
