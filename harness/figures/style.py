"""One look for every figure: Okabe and Ito's colour-blind-safe palette, with markers, at a paper's column width."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from halver.harness.records.table import ceiling

COLUMN_INCHES = 3.4
PAGE_INCHES = 7.0
PANEL_INCHES = 1.45
LEGEND_LINE_INCHES = 0.14
LEGEND_CHARACTERS_PER_INCH = 17
BAND = (0.25, 0.75)  # Bands span the middle half of the seeds.
COLOURS = ("#666666", "#E69F00", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#000000")
MARKERS = "os^DvPX*h"
HOLLOW = {"markerfacecolor": "white", "markeredgewidth": 0.6, "markersize": 3.6}
METHODS = ("uniform", "sensitivity", "discrepancy", "hybrid")  # These keep the first four styles everywhere.
RC: Any = {
    "font.size": 7,
    "axes.titlesize": 7,
    "figure.titlesize": 8,
    "figure.labelsize": 7,
    "legend.fontsize": 6.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.0,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "xtick.labelsize": 6,
    "ytick.labelsize": 6,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E5E5E5",
    "grid.linewidth": 0.4,
    "lines.linewidth": 1.0,
    "lines.markersize": 2.8,
    "pdf.fonttype": 42,  # TrueType, which publishers ask for.
    "savefig.dpi": 220,
}


def text(label: object) -> str:
    """A user's label, shown as it is and never parsed as mathematics."""
    return str(label).replace("$", r"\$")


def styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Colour, marker and legend entry for each series. Once the colours are used up, markers are hollow."""
    labels = list(dict.fromkeys(labels))
    free = count(len(METHODS) if set(labels) & set(METHODS) else 0)
    slots = {label: METHODS.index(label) if label in METHODS else next(free) for label in labels}
    return {
        label: {"color": COLOURS[slot % len(COLOURS)], "marker": MARKERS[slot % len(MARKERS)], "label": text(label)}
        | (HOLLOW if slot >= len(COLOURS) else {})
        for label, slot in slots.items()
    }


@contextmanager
def panels(
    path: Path,
    titles: Sequence[str],
    *,
    x: str = "",
    y: str = "",
    across: int = 2,
    heading: str = "",
    tall: float = 1,
    wide: bool = False,
) -> Iterator[list[Axes]]:
    """Axes to draw on, one a title. They get one legend and are saved as `path` with .pdf and .png.

    Up to two across fill a column; more, or `wide` ones, fill a page. `tall` scales their height.
    """
    across = min(across, len(titles))
    down, width = ceil(len(titles) / across), PAGE_INCHES if wide or across > 2 else COLUMN_INCHES
    with mpl.rc_context(RC):
        figure = Figure(layout="constrained")
        axes = [figure.add_subplot(down, across, place + 1, title=text(title)) for place, title in enumerate(titles)]
        yield axes
        for place, panel in enumerate(axes):
            if x and place >= len(axes) - across:
                panel.set_xlabel(x)
            if y and place % across == 0:
                panel.set_ylabel(y)
        if heading:
            figure.suptitle(text(heading))
        lines = _legend(figure, axes, width)
        height = PANEL_INCHES * tall * down * (1.4 if len(axes) == 1 else 1)
        figure.set_size_inches(width, height + LEGEND_LINE_INCHES * (lines + 1 + bool(heading)))
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(f"{path}.png")
        figure.set_layout_engine("none")  # The layout is settled, and solving it again would double the time.
        figure.savefig(f"{path}.pdf", metadata={"CreationDate": None})


def _legend(figure: Figure, axes: list[Axes], width: float) -> int:
    """Add one legend under the panels, and return its number of lines."""
    entries = {
        label: handle for panel in axes for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        return 0
    columns = max(1, int(width * LEGEND_CHARACTERS_PER_INCH / (max(map(len, entries)) + 3)))
    lines = ceil(len(entries) / columns)
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=ceil(len(entries) / lines))
    return lines


def curves(
    axes: Axes, runs: pd.DataFrame, x: str, y: str, looks: dict[str, dict], *, series: str = "solver", along: str = ""
) -> None:
    """For each series, the median of y over seeds with its band, on logarithmic axes.

    With `along`, runs are grouped by that column and x is a median too, as for error against time along sizes.
    Infinite values are drawn on a line above all others, with a cross wherever a seed has one.
    """
    infinite = runs[y] == np.inf
    top = ceiling(runs[y])
    for label, own in runs.groupby(series, sort=False):
        groups = own.groupby(along or x)
        places = groups[x].median()
        median = groups[y].median().replace(np.inf, top)
        low = groups[y].quantile(BAND[0], interpolation="lower").replace(np.inf, top)
        high = groups[y].quantile(BAND[1], interpolation="higher").replace(np.inf, top)
        colour = looks[str(label)]["color"]
        axes.plot(places, median, **looks[str(label)])
        axes.fill_between(places, low, high, color=colour, alpha=0.18, linewidth=0)
        if len(unbounded := places[groups[y].max() == np.inf]):
            axes.plot(unbounded, [top] * len(unbounded), "x", color=colour, markersize=5)
    logarithmic(axes, "x", runs[x], ticks=not along)
    logarithmic(axes, "y", runs[y].replace(np.inf, top))
    if infinite.any():
        axes.axhline(top, color="black", linestyle=":", linewidth=0.6, label="infinite")


def dots(axes: Axes, rows: Mapping[str, tuple[Sequence[float], dict]], *, shift: float = 0.0) -> None:
    """A line for each label, from the top: its (value, low, high) as a dot with a bar, in the given look."""
    for place, ((value, low, high), look) in enumerate(rows.values()):
        axes.plot([low, high], [place + shift] * 2, color=look["color"], linewidth=0.7)
        axes.plot(value, place + shift, linestyle="", **look)
    axes.set_yticks(range(len(rows)), [text(label) for label in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    logarithmic(axes, "x", [estimate[0] for estimate, _ in rows.values()])


def logarithmic(axes: Axes, side: str, values: Any, *, ticks: bool = False) -> None:
    """A log scale with a few readable ticks: at the values themselves if asked, else at round numbers."""
    values = np.unique(np.asarray(values, float))
    values = values[np.isfinite(values) & (values > 0)]
    if not len(values):
        return
    axes.set(**{f"{side}scale": "log"})
    axis = getattr(axes, f"{side}axis")
    axis.set_minor_locator(NullLocator())
    low, high = axis.get_view_interval()
    if ticks:
        shown = values[:: ceil(len(values) / 5)]
        axis.set_ticks(shown, [f"{value:g}" for value in shown])
    elif high / low > 100:
        axis.set_major_locator(LogLocator(numticks=6))
    else:
        steps = LogLocator(subs=(1, 3) if high / low > 20 else (1, 2, 5))
        axis.set_major_locator(steps if high / low > 6 else MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: f"{value:g}")


def slugs(labels: Iterable[str]) -> dict[str, str]:
    """Labels as parts of file names, no two alike even where case is ignored."""
    taken: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        name = re.sub(r"[^\w.=-]+", "_", label).strip("_")
        while name.lower() in map(str.lower, taken.values()):
            name += "_"
        taken[label] = name
    return taken
