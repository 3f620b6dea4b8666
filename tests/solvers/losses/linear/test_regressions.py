"""The losses of a numeric target other than least squares."""

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance

from halver import solvers as h

DEVIANCES = [(h.Poisson(2.0), 1), (h.Tweedie(1.3, 2.0), 1.3), (h.Gamma(2.0), 2), (h.Tweedie(3, 2.0), 3)]
LOSSES = [h.Poisson(), h.Gamma(), h.Tweedie(1.5), h.Tweedie(3), h.Huber(0.5), h.Huber(1e-5), h.Quantile(0.9)]


def amounts(loss, n, rng):
    """Unscaled columns, skewed targets with zeros if the loss takes them, and exposures."""
    X = rng.normal(size=(n, 3))
    y = rng.gamma(3, np.exp(X @ [0.4, -0.2, 0]) / 3)
    if loss.target_range[0] == 0:
        y *= rng.random(n) < 0.3
    return X * [1, 100, 0.1] + [0, 500, 0], y, rng.uniform(0.1, 1, n)


def objective(loss, X, y, weights, query):
    return weights @ loss.values(X, y, query[None])[:, 0] + loss.l2 / 2 * query[:-1] @ query[:-1]


def excess(loss, X, y, weights, core):
    trained = h.fit(core.X, core.y, loss=loss, sample_weight=core.weights)
    best = h.fit(X, y, loss=loss, sample_weight=weights)
    return objective(loss, X, y, weights, trained) / objective(loss, X, y, weights, best) - 1


@pytest.mark.parametrize(
    ("loss", "score", "y", "value"),
    [
        (h.Poisson(), np.log(4), 0, 4),
        (h.Poisson(), np.log(4), 1, 3 - np.log(4)),
        (h.Gamma(), np.log(4), 8, 1 - np.log(2)),
        (h.Tweedie(1.5), np.log(4), 0, 4),
        (h.Tweedie(1.5), np.log(4), 9, 1),
        (h.Tweedie(3), np.log(4), 2, 1 / 16),
        (h.Tweedie(1), np.log(4), 0, 4),
        (h.Tweedie(1 + 1e-12), np.log(4), 1, 3 - np.log(4)),
        (h.Tweedie(2), np.log(4), 8, 1 - np.log(2)),
        (h.Huber(2.0), 4, 3, 0.5),
        (h.Huber(2.0), 4, 9, 8),
        (h.Quantile(0.9), 4, 9, 4.5),
        (h.Quantile(0.9), 4, -1, 0.5),
    ],
)
def test_values_by_hand(loss, score, y, value):
    assert loss.values(np.ones((1, 1)), np.array([y], float), np.array([[score - 1, 1]])).item() == pytest.approx(value)


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_slopes_match_differences(loss, rng):
    y, scores, step = amounts(loss, 50, rng)[1], rng.normal(size=50), 1e-6
    ahead, behind = loss.value(scores + step, y), loss.value(scores - step, y)
    assert loss.slope(scores, y) == pytest.approx((ahead - behind) / (2 * step), rel=1e-5)


@pytest.mark.parametrize(("loss", "power"), DEVIANCES)
def test_a_deviance_and_its_fit_are_scikit_learns(loss, power, rng):
    X, y, weights = amounts(loss, 7000, rng)
    X = (X - X.mean(0)) / X.std(0)  # Otherwise scikit-learn fails at the power 3.
    model = TweedieRegressor(power=power, alpha=2 / weights.sum(), solver="newton-cholesky", tol=1e-10)
    query = np.append(model.fit(X, y, weights).coef_, model.intercept_)
    assert h.fit(X, y, loss=loss, sample_weight=weights) == pytest.approx(query, rel=1e-3)
    assert 2 * loss.values(X, y, query[None]).mean() == pytest.approx(
        mean_tweedie_deviance(y, model.predict(X), power=power)
    )


@pytest.mark.parametrize("delta", [0.01, 1.0])
def test_no_descent_improves_a_huber_fit(delta, rng):
    X, loss = rng.normal(size=(500, 2)), h.Huber(delta)
    y = X[:, 0] + rng.standard_cauchy(500)
    found = h.fit(X, y, loss=loss)
    best = minimize(lambda query: objective(loss, X, y, np.ones(500), query), found, method="Nelder-Mead")
    assert objective(loss, X, y, np.ones(500), found) == pytest.approx(best.fun, rel=1e-5)


def test_a_quantile_fit_is_the_linear_programs(rng):
    loss = h.Quantile(0.8, l2=0.0)
    X, y, _ = amounts(loss, 2000, rng)
    Z = np.c_[X, np.ones(2000)]
    least = -linprog(-y, A_eq=Z.T, b_eq=np.zeros(4), bounds=(-0.2, 0.8)).fun
    assert 2000 * mean_pinball_loss(y, Z @ h.fit(X, y, loss=loss), alpha=0.8) == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_every_method_and_a_stream_train(loss, rng, assert_valid):
    X, y, weights = amounts(loss, 4000, rng)
    order = np.argsort(X[:, 0])
    X, y, weights = X[order], y[order], weights[order]
    cores = {name: h.compress(X, y, size=100, loss=loss, method=name, sample_weight=weights) for name in h.PRESETS}
    sketch = h.Sketch(size=100, loss=loss, buffer=2000)
    for part in (slice(2000), slice(2000, None)):
        sketch.update(X[part], y[part], weights[part])
    cores["stream"] = sketch.coreset()
    for core in cores.values():
        assert_valid(core, X, y, 100, weights)
    found = {name: excess(loss, X, y, weights, core) for name, core in cores.items()}
    assert max(found["hybrid"], found["stream"]) < min(found["uniform"], found["sensitivity"]) / 4


@pytest.mark.parametrize("loss", [h.Poisson(), h.Tweedie(1.5), h.Huber(), h.Quantile()], ids=repr)
@pytest.mark.parametrize("constant", [0.0, 3.0])
def test_a_constant_target(loss, constant, rng, assert_valid):
    X, y = rng.normal(size=(600, 2)), np.full(600, constant)
    core = h.compress(X, y, size=30, loss=loss)
    assert_valid(core, X, y, 30)
    assert np.isfinite(h.max_discrepancy(X, y, core, loss=loss).value)
    assert loss.values(X, y, h.fit(X, y, loss=loss)[None]).max() < 1e-6


@pytest.mark.parametrize(
    ("loss", "bad", "rule"),
    [(h.Poisson(), -1, "at least 0 for Poisson"), (h.Gamma(), 0, "above 0 for Gamma"), (h.Tweedie(2.5), 0, "above 0")],
)
def test_a_target_out_of_range_is_refused_by_row(loss, bad, rule):
    X, y, sketch = np.eye(4), np.array([bad, 1, bad, 1]), h.Sketch(size=2, loss=loss)
    calls = [
        lambda weights: h.compress(X, y, size=9, loss=loss, sample_weight=weights),
        lambda weights: h.fit(X, y, loss=loss, sample_weight=weights),
        lambda weights: h.Adversary(X, y, loss=loss, sample_weight=weights),
        lambda weights: sketch.update(X, y, weights),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=f"y must be {rule}.*row 2 is {bad}"):
            call([0, 1, 1, 1])
    assert sketch.rows_seen == 0


@pytest.mark.parametrize(
    ("build", "message"),
    [(lambda: h.Tweedie(0.5), "power"), (lambda: h.Huber(0), "delta"), (lambda: h.Quantile(1), "level")],
)
def test_bad_parameters_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
