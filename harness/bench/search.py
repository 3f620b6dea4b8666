"""`CoresetSearchCV` beside scikit-learn's three ways to choose a penalty."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, KFold

from halver.harness.bench.report import Report
from halver.harness.bench.usage import timed
from halver.harness.bench.workloads import draw_mixed
from halver.solvers import Encoding
from halver.solvers.estimators import CoresetSearchCV

LEVELS = (6, 14, 22)
SOLVER = "newton-cholesky"
"""The quickest of scikit-learn's solvers on long tables of this width."""

METHOD = """Five folds and {count} values of C from 0.0001 to 10, for logistic regression by `newton-cholesky`,
scored by log loss, with the refit to all rows. The table has 47 columns, 42 of them one-hot, and the coreset
{size:,} rows. The gap is the largest relative difference from `GridSearchCV`'s mean scores; successive halving
scores most candidates on fewer rows, so it has none. Regret is how much worse, in `GridSearchCV`'s own scores, the
chosen C is than the best."""


def run(report: Report) -> None:
    lengths, size, count = ((600,), 100, 2) if report.quick else ((30_000, 300_000), 1000, 16)
    grid = np.geomspace(1e-4, 10, count)
    rows = []
    for n in lengths:
        frame, y = draw_mixed(n, LEVELS)
        X = np.ascontiguousarray(Encoding.of(frame).matrix(frame))
        with warnings.catch_warnings(action="ignore"):  # LogisticRegressionCV announces changes to its attributes.
            timings = {type(search).__name__: timed(partial(search.fit, X, y)) for search in _searches(grid, size)}
        exact = _scores(timings["GridSearchCV"].result)
        for name, timing in timings.items():
            search = timing.result
            chosen = search.best_params_["C"] if hasattr(search, "best_params_") else np.ravel(search.C_)[0]
            rows.append(
                {
                    "rows": n,
                    "search": name,
                    "seconds": timing.seconds,
                    "time over ours": timing.seconds / timings["CoresetSearchCV"].seconds,
                    "gap": None if name == "HalvingGridSearchCV" else np.abs(_scores(search) / exact - 1).max(),
                    "regret": exact[np.abs(grid - chosen).argmin()] / exact.max() - 1,
                }
            )
    report.table("search", pd.DataFrame(rows), METHOD.format(count=count, size=size))


def _searches(grid: np.ndarray, size: int) -> Iterator[Any]:
    model, options = LogisticRegression(solver=SOLVER), {"cv": KFold(5), "scoring": "neg_log_loss"}
    yield CoresetSearchCV(model, {"C": grid}, size=size, **options)
    yield GridSearchCV(model, {"C": grid}, **options)
    yield HalvingGridSearchCV(model, {"C": grid}, random_state=0, return_train_score=False, **options)
    yield LogisticRegressionCV(Cs=grid, solver=SOLVER, **options)


def _scores(search: Any) -> np.ndarray:
    """The mean score of each value of C."""
    if hasattr(search, "cv_results_"):
        return search.cv_results_["mean_test_score"]
    scores = next(iter(search.scores_.values())) if isinstance(search.scores_, dict) else search.scores_
    return scores.reshape(len(scores), -1).mean(axis=0)
