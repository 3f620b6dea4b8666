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
from halver.harness.compressing import report, trees
from halver.harness.compressing.job import Job, compress_parts
from halver.harness.compressing.passes import passes_on
from halver.harness.files import writing
from halver.harness.files.encoding.roles import MAX_LEVELS, Roles
from halver.harness.files.encoding.survey import survey
from halver.harness.files.reading.dialect import Format
from halver.harness.files.reading.opening import open_sources
from halver.harness.files.reading.source import Source

STANDARD_INPUT = Path("-")


def run(options: Namespace, loss_class: str, parameters: Sequence[str]) -> None:
    """Do what the options ask. Bad input raises ValueError, and then nothing is written."""
    given = {name: getattr(options, name) for name in parameters}
    loss: Any = None  # That of trees follows from the table.
    if loss_class != "Learner":
        loss = getattr(solvers, loss_class)(**{name: value for name, value in given.items() if value is not None})
    target = trees.TARGETS[options.predict] if loss is None else loss.target
    if options.positive is not None and (target == "none" or options.predict == "numbers"):
        raise ValueError(f"--positive does not apply to --loss {options.loss}" + " of numbers" * (loss is None))
    if options.standardize and loss is None:
        raise ValueError("--standardize does not apply to --loss trees, which no scaling changes")
    inputs = [Path("/dev/stdin") if path == STANDARD_INPUT else path for path in options.files]
    if options.output != writing.STANDARD_OUTPUT:
        writing.check_destination(options.output, inputs)
    if options.report is not None:
        writing.check_destination(options.report, inputs, (".json",))
    with _opened(options) as sources, passes_on(options.scheduler) as passes:
        names = sources[0].schema.names
        table = survey(
            sources,
            _roles(options, names, loss),
            target=target,
            mapper=partial(passes.map, doing="finding levels"),
        )
        writing.check_weight_name(options.weight_name, names, table.encoder.weights)
        # With the features in a fixed order, the same rows are chosen however the file's columns are arranged.
        features = sorted(table.encoder.features, key=lambda column: column.name.casefold())
        encoder = replace(table.encoder, features=tuple(features))
        if loss is None:
            encoder, loss = trees.with_learner(encoder, options.predict, options.size)
            table = replace(table, encoder=replace(table.encoder, target=encoder.target).for_loss(loss))
        job = Job(
            encoder=encoder.for_loss(loss),
            size=options.size,
            loss=loss,
            method=options.method,
            effort=options.effort,
            seed=options.seed,
        )
        result = compress_parts(table.parts, job, passes, standardize=options.standardize)
    with ExitStack() as stack:  # The report takes its place only once the rows have taken theirs.
        if options.report is not None:
            text = json.dumps(report.as_json(table, result, options.loss), indent=2)
            stack.enter_context(solvers.atomic_write(options.report)).write(f"{text}\n".encode())
        writing.write(options.output, result.rows, result.weights, table, weight_name=options.weight_name)
    stream: Any = sys.stderr if options.output == writing.STANDARD_OUTPUT else sys.stdout
    text, encoding = "\n".join(report.lines(table, result)), stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


@contextmanager
def _opened(options: Namespace) -> Iterator[list[Source]]:
    """The input files. They are read more than once, so a pipe is first copied to a temporary file."""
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
        yield open_sources(paths, Format.of(options), labels=labels)


def _roles(options: Namespace, names: Sequence[str], loss: solvers.Loss | None) -> Roles:
    def split(lists: list[str]) -> tuple[str, ...]:
        return tuple(name for text in lists for name in ([text] if text in names else text.split(",")))

    is_linear = isinstance(loss, solvers.LinearModel)
    return Roles(
        target=options.target,
        positive=options.positive,
        features=split(options.features),
        ignore=split(options.ignore),
        text=split(options.text),
        weights=options.weights,
        max_levels=options.max_levels or MAX_LEVELS,
        max_recurring_levels=options.size if is_linear and options.max_levels is None else 0,
        drop_missing=options.drop_missing,
    )
