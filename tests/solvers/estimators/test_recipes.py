"""The guide and the page on estimators run, and what they claim is so."""

from itertools import combinations
from math import comb

import numpy as np
import pytest

from halver import solvers as h


def shapley_values(predict, rows, background):
    """By their definition, over every subset of the columns."""
    d = rows.shape[1]

    def worth(subset):
        return np.array([predict(np.where(np.isin(range(d), subset), row, background)).mean() for row in rows])

    worths = {subset: worth(subset) for count in range(d + 1) for subset in combinations(range(d), count)}
    values = np.zeros(rows.shape)
    for subset, without in worths.items():
        for column in set(range(d)) - set(subset):
            values[:, column] += (worths[tuple(sorted((*subset, column)))] - without) / (d * comb(d - 1, len(subset)))
    return values


def test_the_guide(run_examples):
    pytest.importorskip("plotnine")
    names = run_examples("docs/guide.md")
    tuned, small = (names[name].score(names["test"], names["test_price"]) for name in ("search", "small"))
    assert tuned > 0.97 and small == pytest.approx(tuned, abs=5e-5)


def test_the_recipes(run_examples, rng):
    sm = pytest.importorskip("statsmodels.api")
    pytest.importorskip("shap")
    names = run_examples("docs/estimators.md")
    X, y = names["X"], names["y"]
    full = sm.GLM(y, sm.add_constant(X), sm.families.Binomial()).fit()
    assert names["result"].bse == pytest.approx(full.bse, rel=0.01)

    amount = X[:, 0] + rng.normal(size=len(X))
    core, errors = h.compress(X, amount, size=200, loss=h.LeastSquares()), sm.OLS(amount, sm.add_constant(X)).fit().bse
    assert sm.GLM(core.y, sm.add_constant(core.X), freq_weights=core.weights).fit().bse == pytest.approx(errors, 1e-4)
    assert sm.WLS(core.y, sm.add_constant(core.X), core.weights).fit().bse == pytest.approx(10 * errors, 0.02)

    def explained(background):
        model = names["model"]
        return shapley_values(
            lambda rows: 1 / (1 + np.exp(-rows @ model.coef_[0] - model.intercept_)), X[:5], background
        )

    exact = explained(X)
    sampled = np.median([np.linalg.norm(explained(rng.choice(X, 100, replace=False)) - exact) for _ in range(20)])
    assert np.linalg.norm(names["values"] - exact) < sampled / 4
