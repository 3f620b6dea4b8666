import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model as linear
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from halver import solvers as h
from halver.solvers.estimators import CoresetEstimator, CoresetSearchCV

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def table(model, rng, n=3000):
    X = rng.normal(size=(n, 3))
    score = X @ [1, -0.5, 0]
    return X, rng.logistic(size=n) < score - 1 if is_classifier(model) else 50 * rng.gamma(4, np.exp(score / 2))


def scores(model, X):
    return model.decision_function(X) if is_classifier(model) else model.predict(X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        CoresetEstimator(linear.LogisticRegression(), size=60),
        CoresetEstimator(linear.Ridge(), size=60),
        CoresetSearchCV(linear.Ridge(), {"alpha": [0.1, 1]}, size=60, cv=2),
    ],
    ids=repr,
)
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (linear.LogisticRegression(C=0.01), 0.002),
        (linear.LogisticRegression(C=0.01, solver="saga", l1_ratio=0.5, random_state=0), 0.01),
        (linear.LogisticRegression(class_weight="balanced"), 0.002),
        (linear.LogisticRegression(class_weight={True: 30}), 0.002),
        (LinearSVC(C=0.01), 0.01),
        (linear.Ridge(500), 1e-6),
        (linear.Ridge(500, solver="sag", random_state=0), 0.01),
        (linear.Lasso(10), 1e-3),
        (linear.PoissonRegressor(alpha=20), 1e-3),
        (linear.GammaRegressor(alpha=0.1), 1e-3),
        (linear.TweedieRegressor(power=1.5), 1e-3),
        (linear.HuberRegressor(), 0.02),
        (linear.QuantileRegressor(quantile=0.8, alpha=0.01, solver="highs-ipm"), 0.05),
    ],
    ids=repr,
)
def test_it_predicts_like_the_plain_model(model, tolerance, rng):
    X, y = table(model, rng)
    weights = rng.uniform(0.5, 1.5, len(y))
    small = CoresetEstimator(model, size=150).fit(X, y, weights)
    expected = scores(clone(model).fit(X, y, sample_weight=weights), X)
    assert np.abs(scores(small, X) - expected).mean() < tolerance * expected.std()
    assert len(small.indices_) == 150 and small.estimator_.get_params() == model.get_params()


def test_the_loss_and_penalty_are_the_estimators(rng):
    for model, loss in [(linear.LogisticRegression(C=4), h.Logistic(0.25)), (linear.GammaRegressor(), h.Gamma(200))]:
        assert CoresetEstimator(model, size=20).fit(*table(model, rng, 200)).loss_ == loss


def test_a_stochastic_solver_gets_weights_that_it_can_bear(rng):
    model = linear.SGDClassifier("log_loss", alpha=0.01, tol=None, random_state=0)
    X, y = table(model, rng)
    small = CoresetEstimator(model, size=100, loss=h.Logistic(30)).fit(X, y)
    assert small.coef_ == pytest.approx(linear.LogisticRegression(C=1 / 30).fit(X, y).coef_, abs=0.03)


def test_it_works_inside_and_around_a_pipeline(rng):
    X, y = table(linear.LogisticRegression(), rng)
    frame = pd.DataFrame({"x": 100 * X[:, 0], "side": np.where(X[:, 1] > 0, "left", "right")})
    encode = make_column_transformer((StandardScaler(), ["x"]), (OneHotEncoder(), ["side"]))
    inside = make_pipeline(encode, CoresetEstimator(linear.LogisticRegression(), size=50))
    around = CoresetEstimator(make_pipeline(encode, linear.LogisticRegression()), size=50)
    assert np.array_equal(inside.fit(frame, y).predict_proba(frame), around.fit(frame, y).predict_proba(frame))
    assert list(around.feature_names_in_) == ["x", "side"]
    assert cross_val_score(around, frame, y, cv=2).min() > 0.7


def test_a_linear_model_reads_numbered_categories_as_it_would_alone(rng):
    frame = pd.DataFrame({"grade": pd.Categorical(rng.integers(300, size=2000))})
    y = frame.grade.to_numpy(float) + rng.normal(size=2000) * 100
    small = CoresetEstimator(linear.LinearRegression(), size=20).fit(frame, y)
    assert small.coef_ == pytest.approx(linear.LinearRegression().fit(frame, y).coef_, rel=1e-4)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (linear.LogisticRegressionCV(), {}, "cross-validates.*CoresetSearchCV"),
        (KNeighborsClassifier(), {"loss": h.Logistic()}, "takes no sample_weight"),
        (SVC(kernel="precomputed"), {"loss": h.Hinge()}, "precomputed"),
        (linear.SGDClassifier(), {}, "loss of SGDClassifier.* is not known"),
        (linear.LogisticRegression(C=0), {}, "'C' parameter"),
        (LinearSVC(), {}, "3 classes"),
        (linear.LogisticRegression(), {"size": 2}, "lacks one of the 3 classes"),
        (linear.LogisticRegression(), {"size": 0.5}, "size"),
    ],
)
def test_what_a_coreset_cannot_serve_is_refused(model, options, message, rng):
    with pytest.raises(ValueError, match=message):
        CoresetEstimator(model, **{"size": 10} | options).fit(rng.normal(size=(60, 2)), np.arange(60) % 3)
