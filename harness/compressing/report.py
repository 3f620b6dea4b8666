"""The closing report of `halver compress`, as lines of text and as JSON."""

from collections.abc import Iterator
from typing import Any

from halver.harness.compressing.comparison import DENSITY_ROWS, SAMPLES
from halver.harness.compressing.job import Compressed
from halver.harness.files.encoding.encoder import Encoder
from halver.harness.files.encoding.roles import listed
from halver.harness.files.encoding.table import FileTable
from halver.solvers import Covariance, Learner, LinearModel

VERSION = 1


def as_json(table: FileTable, result: Compressed, loss_name: str) -> dict[str, Any]:
    """All that the lines say, and what it takes to encode the output as the command did."""
    encoder = result.job.encoder
    classes = () if encoder.target is None else encoder.target.levels
    return {
        "format": "halver-report",
        "version": VERSION,
        "loss": loss_name,
        "parameters": _parameters(result),
        "rows_in": result.rows_used + result.dropped.rows,
        "rows_used": result.rows_used,
        "rows_out": len(result.weights),
        "dropped": result.dropped.as_json(),
        "numeric_features": [column.name for column in encoder.features if not column.is_text],
        "text_features": {column.name: column.levels for column in encoder.features if column.is_text},
        "standardized": _scaling(encoder),
        "unused": table.unused,
        "target": None if encoder.target is None else encoder.target.name,
        "classes": classes or None,
        "positive": None if encoder.positive is None else classes[encoder.positive],
        **result.figures,
    }


def _parameters(result: Compressed) -> dict[str, Any]:
    if isinstance(result.job.loss, Learner):
        return {"predict": "classes" if result.job.encoder.classes else "numbers"}
    return vars(result.job.loss)


def _scaling(encoder: Encoder) -> dict[str, Any]:
    """The mean and scale of each numeric feature. A packed column has a list of each."""
    found, start = {}, 0
    for column in encoder.features:
        if encoder.scaling is not None and not column.is_text:
            own = slice(start, start + column.width) if column.packing else start
            found[column.name] = {"mean": encoder.scaling[0][own].tolist(), "scale": encoder.scaling[1][own].tolist()}
        start += column.width
    return found


def lines(table: FileTable, result: Compressed) -> Iterator[str]:
    """Everything that was decided for the user, so that a wrong reading is plain to see, and then the figures."""
    yield from _reading(table)
    if hasattr(result.job.loss, "bandwidth"):
        yield f"Bandwidth: {result.job.loss.bandwidth:.6g}."
    if table.encoder.drop_missing:
        yield from result.dropped.lines()
    yield f"{result.rows_used + result.dropped.rows:,} rows in, {len(result.weights):,} out."
    yield from _figures(result)


def _reading(table: FileTable) -> Iterator[str]:
    encoder, first = table.encoder, table.parts[0]
    yield from first.source.notes
    if first.notation.decimal == ",":
        yield "The decimal mark is a comma."
    numeric = [column.name for column in encoder.features if not column.is_text]
    text = [column.name for column in encoder.features if column.is_text]
    one_hot = sum(column.width for column in encoder.features if column.is_text)
    numbers = sum(column.width for column in encoder.features if not column.is_text)
    if numeric:
        yield f"Numeric features ({numbers:,}): {listed(numeric)}."
    if text:
        form = "as categories" if encoder.as_given else f"one-hot in {one_hot:,} columns"
        yield f"Text features ({len(text)}, {form}): {listed(text)}."
    yield from table.unused_lines()
    if encoder.target is not None and encoder.positive is not None:
        yield f"Target {encoder.target.name!r}: {encoder.classes[encoder.positive]!r} against the rest."
    elif encoder.target is not None and encoder.classes:
        yield f"Target {encoder.target.name!r}, {len(encoder.classes)} classes: {listed(encoder.classes)}."
    elif encoder.target is not None and encoder.as_given:
        yield f"Target {encoder.target.name!r}: numbers."


def _figures(result: Compressed) -> Iterator[str]:
    figures = result.figures
    if not figures:
        yield "Too few rows or classes are left to compare the output on."
    elif "loss_from_output" in figures:
        estimate = " (an estimate from a larger coreset; it errs high)" if figures["all_rows_is_estimate"] else ""
        penalty = ", each at its best penalty" if isinstance(result.job.loss, LinearModel) else ""
        if "rows_scored" in figures:
            yield f"Mean loss on {figures['rows_scored']:,} held-out rows, of trees that stop early, fitted to"
        else:
            yield f"Mean loss on all {result.rows_used:,} rows used, of a model fitted to"
        yield f"  all rows:          {figures['loss_from_all_rows']:.6g}{estimate}"
        yield f"  the output:        {figures['loss_from_output']:.6g}"
        yield f"  a uniform sample:  {figures['loss_from_uniform']:.6g} (median of {SAMPLES}{penalty})"
        if penalty and not estimate and figures["loss_from_uniform"] < figures["loss_from_all_rows"]:
            yield "The sample beats all rows, so another penalty or scaling may lower this loss."
    else:
        moments = isinstance(result.job.loss, Covariance)
        what = "second moments X'X" if moments else f"kernel density at {DENSITY_ROWS} random rows"
        yield f"Relative error of the {what}, against all {result.rows_used:,} rows used"
        yield f"  the output:        {100 * figures['error_of_output']:.3g}%"
        yield f"  a uniform sample:  {100 * figures['error_of_uniform']:.3g}% (median of {SAMPLES})"
