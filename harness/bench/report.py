"""Where a benchmark's results go: each table as CSV, and as Markdown with its method and the machine."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from halver.harness.records.environment import LIBRARIES
from halver.harness.reports.markup import markdown


@dataclass(frozen=True)
class Report:
    folder: Path
    quick: bool = False
    full: bool = False

    def table(
        self, name: str, rows: list[dict[str, Any]] | pd.DataFrame, method: str, *views: tuple[str, pd.DataFrame]
    ) -> None:
        """Store the rows. The page shows them too, unless titled `views` of them are given."""
        table = pd.DataFrame(rows)
        self.folder.mkdir(parents=True, exist_ok=True)
        table.to_csv(self.folder / f"{name}.csv", index=False)
        shown = [f"## {title}\n\n{_markdown(view)}" for title, view in views] or [_markdown(table)]
        sizes = "Run with `--quick`: the sizes are too small to mean anything. " if self.quick else ""
        page = "\n\n".join([f"# {name}", " ".join(method.split()), *shown, sizes + machine()]) + "\n"
        (self.folder / f"{name}.md").write_text(page, encoding="utf-8")
        print(page, flush=True)


def _shown(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return f"{float(value):,.0f}" if abs(float(value)) >= 100 else f"{float(value):.3g}"
    return value


def _markdown(table: pd.DataFrame) -> str:
    return markdown(table.map(_shown, na_action="ignore").rename(columns=_shown)).rstrip()


def machine() -> str:
    """The processor and the versions that the figures depend on."""
    description = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", description.read_text()) if description.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("halver", *LIBRARIES))
    kernels = os.environ.get("OPENBLAS_CORETYPE")
    return (
        f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores, {platform.system()}; "
        f"Python {platform.python_version()}, {libraries}{f'; OPENBLAS_CORETYPE={kernels}' if kernels else ''}."
    )
