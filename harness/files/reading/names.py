"""Names of columns and of levels."""

import unicodedata
from collections.abc import Sequence


def level_name(text: str | None) -> str:
    """The name that some text stands for: spaces around it and the way its accents are stored do not count."""
    return unicodedata.normalize("NFC", (text or "").rstrip("\0").strip())


def column_names(header: Sequence[str]) -> list[str]:
    """A distinct name for each column: column1, column2... where it has none, and its position added to a repeat."""
    names: dict[str, None] = {}
    for position, written in enumerate(header, 1):
        name = level_name(written) or f"column{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return list(names)
