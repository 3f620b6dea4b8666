import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from halver import solvers as h
from halver.solvers.estimators import CoresetSearchCV, merging, training

LOGISTIC = LogisticRegression(solver="newton-cholesky", tol=1e-8)


@pytest.fixture
def data(rng):
    X = rng.normal(size=(3000, 3))
    return X, (rng.logistic(size=3000) < X[:, 0] - X[:, 1] ** 2 / 2).astype(int)


@pytest.fixture
def compressed(monkeypatch):
    """The rows of each call to `compress`."""
    calls = []

    def compress(X, y, **options):
        calls.append(X)
        return h.compress(X, y, **options)

    for module in (training, merging):
        monkeypatch.setattr(module, "compress", compress)
    return calls


def both(estimator, grid, data, fit=None, **options):
    options = {"cv": 2} | options
    full, small = GridSearchCV(estimator, grid, **options), CoresetSearchCV(estimator, grid, size=150, **options)
    return full.fit(*data, **fit or {}), small.fit(*data, **fit or {})


def assert_same_results(full, small, tolerance=1e-3):
    assert list(small.cv_results_) == list(full.cv_results_)
    for name, expected in full.cv_results_.items():
        if name.startswith(("mean_te", "mean_tr", "split")):
            assert small.cv_results_[name] == pytest.approx(expected, rel=tolerance, nan_ok=True)
    assert small.best_params_ == full.best_params_


def test_one_coreset_a_fold_serves_every_penalty(data, compressed):
    grid = {"C": [1e-3, 0.03, 1, 30]}
    full, small = both(LOGISTIC, grid, data, scoring="neg_log_loss", return_train_score=True)
    assert_same_results(full, small, 1e-4)
    assert len(compressed) == 2
    assert np.array_equal(small.predict_proba(data[0]), full.predict_proba(data[0]))


@pytest.mark.parametrize(("edges", "class_weight"), [([0], {0: 3}), ([-1, 1], None)])
def test_each_row_is_compressed_once(edges, class_weight, data, rng, compressed):
    X, y = data[0] + [0, 100, 0], np.digitize(data[0][:, 0] + rng.logistic(size=3000), edges)
    model, fit = clone(LOGISTIC).set_params(class_weight=class_weight), {"sample_weight": rng.poisson(2, 3000)}
    assert_same_results(*both(model, {"C": [1e-3, 0.03, 1]}, (X, y), fit, scoring="neg_log_loss", cv=3), 2e-4)
    assert sum(map(len, compressed)) == 3000


def test_folds_that_are_unlike_each_other_score_as_on_all_rows(data):
    order = np.argsort(data[0][:, 1])
    options = {"scoring": "neg_log_loss", "cv": KFold(4)}
    assert_same_results(*both(LOGISTIC, {"C": [0.01, 1]}, (data[0][order], data[1][order]), **options))


def test_a_merged_coreset_owes_nothing_to_its_held_out_fold(data):
    (X, y), folds = data, list(KFold(3).split(data[0]))
    chooser, changed = training.Chooser(100, None, "hybrid", "normal", 0), np.arange(3000) < 1000
    first, second = (
        merging.merged_coresets(chooser, [LOGISTIC], rows, labels, np.ones(3000), folds)[0]
        for rows, labels in ((X, y), (X + 9 * changed[:, None], y ^ changed))
    )
    assert len(first.indices) == 100 and first.indices.min() >= 1000
    assert np.array_equal(first.indices, second.indices) and np.array_equal(first.weights, second.weights)


def test_weights_groups_several_scores_and_several_losses(data, rng, compressed):
    y, fit = rng.poisson(np.exp(data[0][:, 0])), {"sample_weight": rng.random(3000), "groups": np.arange(3000) % 7}
    grid, scoring = {"alpha": [0.01, 1], "power": [1, 1.7]}, ["r2", "neg_mean_poisson_deviance"]
    model = TweedieRegressor(solver="newton-cholesky")
    full, small = both(model, grid, (data[0], y), fit, scoring=scoring, refit="r2", cv=GroupKFold(2))
    assert_same_results(full, small)
    assert small.score(data[0], y) == full.score(data[0], y) and len(compressed) == 4


def test_steps_and_class_weights_in_the_grid_get_their_own_coresets(data, compressed):
    pipeline = Pipeline([("terms", PolynomialFeatures()), ("scale", StandardScaler()), ("model", LOGISTIC)])
    grid = {"terms__degree": np.array([1, 2]), "model__class_weight": [None, {1: 5}], "model__C": [0.01, 1]}
    assert_same_results(*both(pipeline, grid, data, scoring="neg_log_loss"), 3e-3)
    assert len(compressed) == 8


def test_an_own_scorer_sees_the_rows_as_they_were(data):
    def scorer(estimator, X, y):
        return -np.average((estimator.predict(X) - y) ** 2, weights=X["a"].abs())

    pipeline, frame = Pipeline([("s", StandardScaler()), ("m", Ridge())]), pd.DataFrame(data[0], columns=[*"abc"])
    assert_same_results(*both(pipeline, {"m__alpha": [1, 5000]}, (frame, data[1]), scoring=scorer))


def test_held_out_rows_reach_no_coreset_and_no_step(data, compressed):
    X, y = data
    pipeline, split = Pipeline([("s", StandardScaler()), ("m", LOGISTIC)]), PredefinedSplit([-1] * 2000 + [0] * 1000)
    CoresetSearchCV(pipeline, {}, size=50, cv=split).fit(X, y)
    assert compressed[0] == pytest.approx(StandardScaler().fit_transform(X[:2000]))


def test_jobs_change_nothing(data):
    search = CoresetSearchCV(LOGISTIC, {"C": [0.1, 1]}, size=50, cv=2, scoring="neg_log_loss")
    alone = search.fit(*data).cv_results_["mean_test_score"]
    with parallel_config("threading"):
        assert np.array_equal(search.set_params(n_jobs=2).fit(*data).cv_results_["mean_test_score"], alone)


def test_a_failed_fit_gets_the_error_score(data):
    search = CoresetSearchCV(LOGISTIC, {"l1_ratio": [0, 1]}, size=50, cv=2, error_score=-1)
    with pytest.warns(FitFailedWarning, match="2 of 4 fits failed"):
        assert search.fit(*data).cv_results_["mean_test_score"][1] == -1
    for options in ({"error_score": "raise"}, {"error_score": 0, "param_grid": {"l1_ratio": [1]}}):
        with pytest.raises(ValueError, match="newton-cholesky supports only"):
            search.set_params(**options).fit(*data)


@pytest.mark.parametrize(
    ("grid", "loss", "message"),
    [({"power": [1, 1.5]}, h.Poisson(), "changes the estimator's loss"), ({"power": [1, -1]}, None, "is not known")],
)
def test_a_grid_that_no_coreset_serves_is_refused(data, grid, loss, message):
    with pytest.raises(ValueError, match=message):
        CoresetSearchCV(TweedieRegressor(), grid, size=50, loss=loss).fit(*data)
