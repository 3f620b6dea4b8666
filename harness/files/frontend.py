"""`halver compress` from parsed options to a written file and a closing report."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from halver import solvers
from halver.harness.files import output
from halver.harness.files.columns import Columns
from halver.harness.files.delimited import Delimited
from halver.harness.files.dialect import Format
from halver.harness.files.job import Job, Outcome, compress_files
from halver.harness.files.layout import Layout, listed, plan
from halver.harness.files.probe import QUERIES
from halver.harness.files.runners import connect
from halver.harness.files.sources import Source, open_source

STANDARD_INPUT = Path("-")


def run(options: Namespace, loss_class: str, parameter: str | None) -> None:
    """Do what the options ask. Bad input raises ValueError, and then nothing is written."""
    given = {parameter: getattr(options, parameter)} if parameter else {}
    loss = getattr(solvers, loss_class)(**{name: value for name, value in given.items() if value is not None})
    if loss.target != "none" and options.target is None:
        raise ValueError(f"--loss {options.loss} needs --target: the column to predict, by name or as 'last'")
    if options.positive is not None and loss.target == "none":
        raise ValueError(f"--positive does not apply to --loss {options.loss}")
    job = Job(size=options.size, loss=loss, method=options.method, effort=options.effort, seed=options.seed)
    output.check_destination(options.output, [Path("/dev/stdin") if p == STANDARD_INPUT else p for p in options.files])
    with _opened(options) as sources, connect(options.scheduler) as runner:
        columns = _columns(options, sources[0].schema.names)
        surveying = partial(runner.map, doing="finding levels")
        layout = plan(sources, columns, target=loss.target, decimal=options.decimal, mapper=surveying)
        output.check_weight_name(options.weight_name, sources[0].schema.names, layout.weights)
        # With the features in a fixed order, the same rows are chosen however the file's columns are arranged.
        ordered = replace(layout, features=tuple(sorted(layout.features, key=str.casefold)))
        outcome = compress_files(ordered, job, runner, standardize=options.standardize)
    output.write(options.output, outcome.rows, outcome.weights, layout, weight_name=options.weight_name)
    stream: Any = sys.stderr if options.output == output.STANDARD_OUTPUT else sys.stdout
    report = "\n".join([*_notes(layout, outcome, sources), *_closing_lines(outcome)])
    print(report.encode(stream.encoding or "utf-8", "backslashreplace").decode(stream.encoding or "utf-8"), file=stream)


@contextmanager
def _opened(options: Namespace) -> Iterator[list[Source]]:
    """The input files. They are read more than once, so a pipe is first copied to a temporary file."""
    told = Format(
        delimiter=options.delimiter,
        header=options.header,
        skip=options.skip,
        decimal=options.decimal,
        encoding=options.encoding,
    )
    if len({path.resolve() for path in options.files}) < len(options.files):
        raise ValueError("a file is named twice, and its rows would count twice")
    with ExitStack() as stack:
        sources = []
        for path in options.files:
            label = "standard input" if path == STANDARD_INPUT else str(path)
            if path == STANDARD_INPUT or path.is_fifo() or path.is_char_device():
                if options.scheduler is not None:
                    raise ValueError(f"a cluster's workers cannot read {label}; save it to a file that they can see")
                pipe = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
                path = Path(stack.enter_context(TemporaryDirectory(prefix="halver-"))) / "input"
                with path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            sources.append(open_source(path, told, label=label))
        yield sources


def _columns(options: Namespace, names: Sequence[str]) -> Columns:
    def split(lists: list[str]) -> tuple[str, ...]:
        return tuple(name for text in lists for name in ([text] if text in names else text.split(",")))

    return Columns(
        target=options.target,
        positive=options.positive,
        features=split(options.features),
        ignore=split(options.ignore),
        text=split(options.text),
        weights=options.weights,
        max_levels=options.max_levels,
        drop_missing=options.drop_missing,
    )


def _notes(layout: Layout, outcome: Outcome, sources: Sequence[Source]) -> Iterator[str]:
    """Everything that was decided for the user, so that a wrong reading is plain to see."""
    first = sources[0]
    if isinstance(first, Delimited):
        if first.dialect.title_lines:
            yield f"Skipped the lines above line {first.dialect.title_lines + 1}, where the table starts."
        if first.dialect.header is None:
            yield f"No header: the columns are named {first.names[0]} to {first.names[-1]}."
    if layout.parts[0].notation.decimal == ",":
        yield "The decimal mark is a comma."
    numeric = [name for name in layout.features if name not in layout.levels]
    if numeric:
        yield f"Numeric features ({len(numeric)}): {listed(numeric)}."
    if layout.levels:
        count = layout.width - len(numeric)
        yield f"Text features ({len(layout.levels)}, one-hot in {count} columns): {listed([*layout.levels])}."
    if layout.unused:
        yield f"Carried along but not used: {', '.join(f'{name!r} ({why})' for name, why in layout.unused.items())}."
    if layout.classes is not None and layout.positive is not None:
        yield f"Target {layout.target!r}: {layout.classes[layout.positive]!r} against the rest."
    elif layout.classes is not None:
        yield f"Target {layout.target!r}, {len(layout.classes)} classes: {listed(layout.classes)}."
    if hasattr(outcome.loss, "bandwidth"):
        yield f"Bandwidth: {outcome.loss.bandwidth:.6g}."
    if layout.drop_missing:
        yield f"Rows dropped for missing values: {outcome.dropped:,}."


def _closing_lines(outcome: Outcome) -> Iterator[str]:
    ours, uniform = outcome.score, outcome.uniform
    if ours.fitted is not None:
        yield (
            f"A model fitted to the output has a mean loss of {ours.fitted:.6g} on all rows, "
            f"against {uniform.fitted:.6g} if fitted to a uniform sample."
        )
    yield (
        f"{outcome.rows_used + outcome.dropped:,} rows in, {len(outcome.weights):,} out. "
        f"Error {ours.error:.3g}, against {uniform.error:.3g} for a uniform sample "
        f"(the largest error in mean loss at {QUERIES} test queries, over all {outcome.rows_used:,} rows used)."
    )
