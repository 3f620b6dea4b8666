"""Where a benchmark's results go: each table as CSV, and as Markdown with its method and the machine."""

import os
import platform
import re
import shutil
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from importlib.metadata import version
from io import StringIO
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill
from typing import Any

import pandas as pd

from halver.harness.config.library import Library
from halver.harness.config.settings import load
from halver.harness.records.environment import LIBRARIES
from halver.harness.records.table import read_table
from halver.harness.reports.markup import markdown
from halver.harness.sweep import sweep
from halver.solvers import atomic_write


@dataclass(frozen=True)
class Report:
    """`page` is a Markdown file in which each benchmark has a block from `<!-- NAME -->` to `<!-- /NAME -->`."""

    folder: Path
    quick: bool = False
    full: bool = False
    page: Path | None = None
    failures: list[str] = field(default_factory=list)

    def table(self, name: str, table: pd.DataFrame, method: str, *views: tuple[str, pd.DataFrame]) -> None:
        """Store the table. The text shows it too, unless titled `views` of it are given, and the figure `name.png`."""
        table.to_csv(self.folder / f"{name}.csv", index=False)
        parts = [fill(method, 120, break_on_hyphens=False)]
        if (figure := self.folder / f"{name}.png").exists():
            parts.append(f"![{name}]({figure.name})")
        parts += [f"### {title}\n\n{_markdown(view)}" for title, view in views] or [_markdown(table)]
        sizes = "Run with `--quick`: the sizes are too small to mean anything. " if self.quick else ""
        text = "\n\n".join([*parts, sizes + machine()])
        (self.folder / f"{name}.md").write_text(f"# {name}\n\n{text}\n", encoding="utf-8")
        print(text, flush=True)
        if self.page:
            _replace_block(self.page, name, text)
            if figure.exists() and not self.page.parent.samefile(self.folder):
                shutil.copy(figure, self.page.parent)

    def swept(self, overrides: list[str], *, quick: list[str]) -> pd.DataFrame:
        """The run table of a sweep. Timings must come from one sitting, so it starts from an empty folder."""
        with TemporaryDirectory(prefix="halver-") as results, redirect_stdout(StringIO()) as output:
            changes = [*overrides, *quick] if self.quick else overrides
            experiment = load([*changes, f"results={results}"], Library(Path(results)))
            if sweep(experiment):
                self.failures.append(f"some runs failed in {output.getvalue()}")
            return read_table(experiment.folder)


def _replace_block(page: Path, name: str, text: str) -> None:
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{page} has no block from {start} to {end}")
    with atomic_write(page) as file:
        file.write(f"{before}{start}\n\n{text}\n\n{end}{after}".encode())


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
