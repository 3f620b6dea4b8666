"""`halver compress` from parsed options to a written file and a closing report."""

import json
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
from halver.harness.files import output, report
from halver.harness.files.columns import Columns
from halver.harness.files.dialect import Format
from halver.harness.files.job import Job, compress_files
from halver.harness.files.layout import plan
from halver.harness.files.runners import connect
from halver.harness.files.sources import Source, open_sources

STANDARD_INPUT = Path("-")


def run(options: Namespace, loss_class: str, parameter: str | None) -> None:
    """Do what the options ask. Bad input raises ValueError, and then nothing is written."""
    given = {parameter: getattr(options, parameter)} if parameter else {}
    loss = getattr(solvers, loss_class)(**{name: value for name, value in given.items() if value is not None})
    if options.positive is not None and loss.target == "none":
        raise ValueError(f"--positive does not apply to --loss {options.loss}")
    job = Job(size=options.size, loss=loss, method=options.method, effort=options.effort, seed=options.seed)
    inputs = [Path("/dev/stdin") if path == STANDARD_INPUT else path for path in options.files]
    if options.output != output.STANDARD_OUTPUT:
        output.check_destination(options.output, inputs)
    if options.report is not None:
        output.check_destination(options.report, inputs, (".json",))
    with _opened(options) as sources, connect(options.scheduler) as runner:
        columns = _columns(options, sources[0].schema.names)
        surveying = partial(runner.map, doing="finding levels")
        layout = plan(sources, columns, target=loss.target, decimal=options.decimal, mapper=surveying)
        output.check_weight_name(options.weight_name, sources[0].schema.names, layout.weights)
        # With the features in a fixed order, the same rows are chosen however the file's columns are arranged.
        ordered = replace(layout, features=tuple(sorted(layout.features, key=str.casefold)))
        outcome = compress_files(ordered, job, runner, standardize=options.standardize)
    with ExitStack() as stack:  # The report takes its place only once the rows have taken theirs.
        if options.report is not None:
            text = json.dumps(report.as_json(outcome, options.loss), indent=2)
            stack.enter_context(solvers.atomic_write(options.report)).write(f"{text}\n".encode())
        output.write(options.output, outcome.rows, outcome.weights, layout, weight_name=options.weight_name)
    stream: Any = sys.stderr if options.output == output.STANDARD_OUTPUT else sys.stdout
    text, encoding = "\n".join(report.lines(outcome)), stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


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
    if options.files.count(STANDARD_INPUT) > 1:
        raise ValueError("standard input is named twice")
    with ExitStack() as stack:
        paths, labels = [], []
        for path in options.files:
            label = "standard input" if path == STANDARD_INPUT else str(path)
            if path == STANDARD_INPUT or path.is_fifo() or path.is_char_device():
                if options.scheduler is not None:
                    raise ValueError(f"a cluster's workers cannot read {label}; save it to a file that they can see")
                pipe = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
                path = Path(stack.enter_context(TemporaryDirectory(prefix="halver-"))) / "input"
                with path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            paths.append(path)
            labels.append(label)
        yield open_sources(paths, told, labels=labels)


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
