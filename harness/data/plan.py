"""Load each data set once, and decide before anything starts which runs can be made."""

import numpy as np

from halver.harness.config.run import Component, Run, digest
from halver.harness.data.split import Rows, Split, split
from halver.harness.errors import ConfigError
from halver.solvers import Loss, PilotBall

NEEDS = {"class": "class labels", "number": "a numeric target"}


def load_data(runs: list[Run]) -> dict[str, Split]:
    """The rows of every run, by its `data_identity`."""
    by_source: dict[str, dict[str, Run]] = {}
    for run in runs:
        by_source.setdefault(digest(run.dataset.config), {})[run.data_identity] = run
    data = {}
    for uses in by_source.values():
        dataset: Component = next(iter(uses.values())).dataset
        try:
            table = dataset.create().load()
            for identity, run in uses.items():
                data[identity] = split(table, rows=run.rows, test_share=run.test_share, scale=run.scale)
        except (ValueError, OSError) as error:
            raise ConfigError(f"dataset {dataset.label}: {error}") from error
    return data


def obstacles(runs: list[Run], data: dict[str, Split]) -> dict[str, str]:
    """The reason to skip each run whose data, loss and queries do not go together, by the run's identity."""
    distinct = {(run.problem_identity, run.queries.label): run for run in runs}
    reasons = {key: _obstacle(run, data[run.data_identity].train) for key, run in distinct.items()}
    if all(reasons.values()):
        raise ConfigError("; ".join(dict.fromkeys(reasons.values())))
    return {run.identity: reason for run in runs if (reason := reasons[run.problem_identity, run.queries.label])}


def _obstacle(run: Run, rows: Rows) -> str:
    loss, queries = run.loss.create(), run.queries.create()
    if loss.target not in rows.y:
        return f"{run.loss.label} needs {NEEDS[loss.target]}, which {run.dataset.label} lacks"
    if isinstance(queries, PilotBall) and type(loss).optimum is Loss.optimum:
        return f"{run.loss.label} has no optimum on which to centre {run.queries.label}"
    try:
        loss.query_width(rows.X.shape[1], int(np.max(np.asarray(rows.y["class"]))) + 1 if loss.target == "class" else 0)
    except ValueError as error:
        return f"{run.dataset.label}: {error}"
    return ""
