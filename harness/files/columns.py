"""What the user says of a table's columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

MAX_LEVELS = 100
"""Enough for states, ports and product codes. Past it a column is mostly names, and would swamp the real features."""


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which columns play which part. With no `features`, every usable column with no other part is one."""

    target: str | None = None
    positive: str | None = None
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    weights: str | None = None
    max_levels: int = MAX_LEVELS
    drop_missing: bool = False

    def __post_init__(self) -> None:
        if self.max_levels < 2:
            raise ValueError(f"the limit on levels must be at least 2, not {self.max_levels}")
        if self.target is not None and self.target == self.weights:
            raise ValueError(f"column {self.target!r} cannot be both the target and the weights")
        for name in {self.target, self.weights} & set(self.features):
            raise ValueError(f"column {name!r} cannot be a feature as well as the target or the weights")

    def renamed(self, find: Callable[[str], str]) -> "Columns":
        """The same choices, with each name replaced by the one that `find` gives."""
        return replace(
            self,
            target=None if self.target is None else find(self.target),
            weights=None if self.weights is None else find(self.weights),
            features=tuple(dict.fromkeys(map(find, self.features))),
            ignore=tuple(map(find, self.ignore)),
            text=tuple(map(find, self.text)),
        )
