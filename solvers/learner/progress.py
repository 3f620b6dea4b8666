"""A bar for work that turns out to be long."""

from typing import Any

DELAY = 3  # Seconds before it shows.


def bar(total: int, unit: str, *, shown: bool) -> Any:
    from tqdm import tqdm

    return tqdm(total=total, desc="halver", unit=f" {unit}", delay=DELAY, leave=False, disable=not shown)
