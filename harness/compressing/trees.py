"""`--loss trees`: the `Learner` for a table's columns, and the comparison of what its rows teach."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from halver.harness.files.encoding.encoder import Encoder
from halver.harness.protocols import Summary
from halver.harness.training.tuned import Trees
from halver.solvers import Coreset, Learner, compress

TARGETS = {"classes": "class", "numbers": "number", None: "either"}
"""What `--predict` says the target is."""

MOST_NUMBERED_CLASSES = 20
"""Unless `--predict` says otherwise, whole numbers with more values than this are amounts."""

MOST_LEVELS = 255
"""scikit-learn's limit for a category. The codes of a column with more are read as amounts."""

HELD_OUT, MOST_HELD_OUT = 0.2, 30_000
"""The rows on which the report's models are stopped (a third) and scored."""

MOST_FITTED = 1 << 17
"""A sample of this many stands for all the rows, so that the report costs no more than the coreset."""


def with_learner(encoder: Encoder, predict: str | None, size: int) -> tuple[Encoder, Learner]:
    """The encoder with its target settled as classes or numbers, and the loss for it."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    target = encoder.target
    assert target is not None
    is_open = predict is None and encoder.positive is None and not target.is_text
    if is_open and len(target.levels) > MOST_NUMBERED_CLASSES:
        encoder = replace(encoder, target=replace(target, levels=()))
    if encoder.classes and size < encoder.class_count:
        raise ValueError(f"--size {size} cannot keep a row of each of the {encoder.class_count} classes")
    kind = HistGradientBoostingClassifier if encoder.classes else HistGradientBoostingRegressor
    return encoder, Learner(kind(categorical_features=_categories(encoder) or None), progress=sys.stderr.isatty())


def _categories(encoder: Encoder) -> list[int]:
    starts = np.cumsum([0, *(1 if column.is_text else column.width for column in encoder.features)])
    pairs = zip(starts.tolist(), encoder.features, strict=False)
    return [start for start, column in pairs if column.is_text and len(column.levels) <= MOST_LEVELS]


def held_out_losses(
    loss: Learner, core: Coreset, pool: Coreset, samples: int, rng: np.random.Generator
) -> dict[str, Any]:
    """The report's figures. The models' losses on their own rows would say nothing, so some of `pool` are held out."""
    y, core_y = pool.y, core.y
    usable = pool.weights > 0
    if loss.target == "class":  # A class may have lost all its rows.
        classes = np.unique(core_y)
        y, core_y, usable = np.searchsorted(classes, y), np.searchsorted(classes, core_y), usable & np.isin(y, classes)
    others = rng.permutation(np.flatnonzero(usable & ~np.isin(pool.indices, core.indices)))
    if loss.target == "class":  # One row of each class is left to train on.
        others = np.delete(others, np.unique(y[others], return_index=True)[1])
    held = others[: min(int(HELD_OUT * usable.sum()), MOST_HELD_OUT)]
    if len(held) < 3 or (loss.target == "class" and not 1 < len(classes) == len(np.unique(y[usable]))):
        return {}
    validation, test = (Summary(pool.X[at], y[at], pool.weights[at]) for at in np.split(held, [len(held) // 3]))
    trainer = Trees(categories=tuple(loss.estimator.categorical_features or ()), validation=validation)
    weights = np.where(usable, pool.weights, 0)
    weights[held] = 0

    def sample(size: int) -> Summary:
        drawn = compress(
            pool.X, y, sample_weight=weights, size=size, loss=loss, method="uniform", seed=int(rng.integers(2**32))
        )
        return Summary(drawn.X, drawn.y, drawn.weights)

    def tested(rows: Summary, trainer: Trees = trainer) -> float:
        return float(np.average(trainer.fit(loss, rows, 0).losses(test.X, test.y), weights=test.weights))

    return {
        "loss_from_all_rows": tested(sample(MOST_FITTED), replace(trainer, leaves=max(trainer.leaves))),
        "loss_from_output": tested(Summary(core.X, core_y, core.weights)),
        "loss_from_uniform": np.median([tested(sample(len(core))) for _ in range(samples)]),
        "rows_scored": len(test.X),
        "all_rows_is_estimate": bool(np.count_nonzero(weights) > MOST_FITTED),
    }
