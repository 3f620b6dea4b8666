"""Load each data set once, and decide before anything starts which runs can be made."""

from functools import cache, partial

import numpy as np

from halver.harness.config.run import Run, digest
from halver.harness.data.split import UNBOUNDED, Examples, Split, split
from halver.harness.errors import ConfigError
from halver.solvers import LinearModel, Loss, PilotBall

NEEDS = {"class": "class labels", "number": "a numeric target"}


def load_data(runs: list[Run]) -> dict[str, Split]:
    """The rows of every run, by its `problem_identity`. Losses that scale their targets alike share one split."""
    by_dataset: dict[str, list[Run]] = {}
    for run in {run.problem_identity: run for run in runs}.values():
        by_dataset.setdefault(digest(run.dataset.config), []).append(run)
    data = {}
    for uses in by_dataset.values():
        try:
            splits = cache(partial(split, uses[0].dataset.create().load()))
            for run in uses:
                bounds = _target_range(run.loss.create())
                data[run.problem_identity] = splits(
                    rows=run.rows, test_share=run.test_share, scale=run.scale, target_range=bounds, seed=run.split_seed
                )
        except (ValueError, OSError) as error:
            raise ConfigError(f"dataset {uses[0].dataset.label}: {error}") from error
    return data


def obstacles(runs: list[Run], data: dict[str, Split]) -> dict[str, str]:
    """The reason to skip each run whose data, loss and queries do not go together, by the run's identity."""
    distinct = {(run.problem_identity, run.queries.label): run for run in runs}
    reasons = {key: _obstacle(run, data[run.problem_identity].train) for key, run in distinct.items()}
    if all(reasons.values()):
        raise ConfigError("; ".join(dict.fromkeys(reasons.values())))
    return {run.identity: reason for run in runs if (reason := reasons[run.problem_identity, run.queries.label])}


def _target_range(loss: Loss) -> tuple[float, float]:
    return loss.target_range if isinstance(loss, LinearModel) and loss.target == "number" else UNBOUNDED


def _obstacle(run: Run, train: Examples) -> str:
    loss, queries = run.loss.create(), run.queries.create()
    if loss.target not in train.y:
        return f"{run.loss.label} needs {NEEDS[loss.target]}, which {run.dataset.label} lacks"
    y = np.asarray(train.y[loss.target])
    if isinstance(loss, LinearModel) and loss.target == "number" and loss.first_refused(y) is not None:
        return f"{run.dataset.label}: the target must be {loss.target_rule}"
    if isinstance(queries, PilotBall) and not loss.has_optimum:
        return f"{run.loss.label} has no optimum on which to centre {run.queries.label}"
    try:
        loss.query_width(train.X.shape[1], int(y.max()) + 1 if loss.target == "class" else 0)
    except ValueError as error:
        return f"{run.dataset.label}: {error}"
    return ""
