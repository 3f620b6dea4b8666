"""The closing report of `halver compress`, as lines of text and as JSON."""

from collections.abc import Iterator
from typing import Any

from halver.harness.files.comparison import DENSITY_ROWS, SAMPLES
from halver.harness.files.delimited import Delimited
from halver.harness.files.job import Outcome
from halver.harness.files.layout import class_name, listed
from halver.harness.files.libsvm import Libsvm
from halver.solvers import Covariance, LinearModel

VERSION = 1


def as_json(outcome: Outcome, loss_name: str) -> dict[str, Any]:
    """All that the lines say, and what it takes to encode the output as the command did."""
    layout, scaling = outcome.layout, {}
    if layout.center is not None and layout.scale is not None:
        columns = [name for name, span in zip(layout.features, layout.spans, strict=True) for _ in range(span)]
        for name, mean, scale in zip(columns, layout.center.tolist(), layout.scale.tolist(), strict=True):
            if name not in layout.levels:
                scaling[name] = {"mean": mean, "scale": scale}
    return {
        "format": "halver-report",
        "version": VERSION,
        "loss": loss_name,
        "parameters": vars(outcome.loss),
        "rows_in": outcome.rows_used + outcome.dropped.rows,
        "rows_used": outcome.rows_used,
        "rows_out": len(outcome.weights),
        "dropped": outcome.dropped.as_json(),
        "numeric_features": [name for name in layout.features if name not in layout.levels],
        "text_features": {name: layout.levels[name] for name in layout.features if name in layout.levels},
        "standardized": scaling,
        "unused": layout.unused,
        "target": layout.target,
        "classes": layout.classes,
        "positive": None if layout.classes is None or layout.positive is None else layout.classes[layout.positive],
        **outcome.figures,
    }


def lines(outcome: Outcome) -> Iterator[str]:
    """Everything that was decided for the user, so that a wrong reading is plain to see, and then the figures."""
    yield from _reading(outcome)
    if hasattr(outcome.loss, "bandwidth"):
        yield f"Bandwidth: {outcome.loss.bandwidth:.6g}."
    if outcome.layout.drop_missing:
        yield from outcome.dropped.lines()
    yield f"{outcome.rows_used + outcome.dropped.rows:,} rows in, {len(outcome.weights):,} out."
    yield from _figures(outcome)


def _reading(outcome: Outcome) -> Iterator[str]:
    layout = outcome.layout
    first = layout.parts[0].source
    if isinstance(first, Libsvm):
        yield "Read as LIBSVM text."
    if isinstance(first, Delimited):
        if first.dialect.title_lines:
            yield f"Skipped the lines above line {first.dialect.title_lines + 1}, where the table starts."
        if first.dialect.header is None:
            yield f"No header: the columns are named {first.names[0]} to {first.names[-1]}."
    if layout.parts[0].notation.decimal == ",":
        yield "The decimal mark is a comma."
    features = [name for name in first.schema.names if name in layout.features]
    numeric = [name for name in features if name not in layout.levels]
    if numeric:
        yield f"Numeric features ({len(numeric)}): {listed(numeric)}."
    if layout.levels:
        count = layout.width - len(numeric)
        yield f"Text features ({len(layout.levels)}, one-hot in {count} columns): {listed([*layout.levels])}."
    if layout.unused:
        yield layout.unused_note
    if layout.classes is not None and layout.positive is not None:
        yield f"Target {layout.target!r}: {class_name(layout.classes[layout.positive])!r} against the rest."
    elif layout.classes is not None:
        yield f"Target {layout.target!r}, {len(layout.classes)} classes: {listed([*map(class_name, layout.classes)])}."


def _figures(outcome: Outcome) -> Iterator[str]:
    figures = outcome.figures
    if "loss_from_output" in figures:
        estimate = " (an estimate from a larger coreset; it errs high)" if figures["all_rows_is_estimate"] else ""
        penalty = ", each at its best penalty" if isinstance(outcome.loss, LinearModel) else ""
        yield f"Mean loss on all {outcome.rows_used:,} rows used, of a model fitted to"
        yield f"  all rows:          {figures['loss_from_all_rows']:.6g}{estimate}"
        yield f"  the output:        {figures['loss_from_output']:.6g}"
        yield f"  a uniform sample:  {figures['loss_from_uniform']:.6g} (median of {SAMPLES}{penalty})"
        if penalty and figures["loss_from_uniform"] < figures["loss_from_all_rows"]:
            yield "The sample beats all rows, so another penalty or scaling would lower this loss."
    else:
        moments = isinstance(outcome.loss, Covariance)
        what = "second moments X'X" if moments else f"kernel density at {DENSITY_ROWS} random rows"
        yield f"Relative error of the {what}, against all {outcome.rows_used:,} rows used"
        yield f"  the output:        {100 * figures['error_of_output']:.3g}%"
        yield f"  a uniform sample:  {100 * figures['error_of_uniform']:.3g}% (median of {SAMPLES})"
