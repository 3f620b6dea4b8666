import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

QUICK = {"max_iter": 12, "learning_rate": 0.3, "max_leaf_nodes": 8, "max_bins": 15}


@pytest.fixture
def classifier():
    return HistGradientBoostingClassifier(**QUICK)


@pytest.fixture
def regressor():
    return HistGradientBoostingRegressor(**QUICK)


@pytest.fixture
def table():
    """Features, a signal that no linear model sees, and labels whose log odds it is."""

    def table(n, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, 3))
        signal = 2 * np.abs(X[:, 0]) - 1.5 + np.sign(X[:, 1])
        return X, signal, (rng.logistic(size=n) < signal).astype(int)

    return table
