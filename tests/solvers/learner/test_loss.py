"""`Learner` keeps the contract of every loss, and says clearly what it cannot do."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from halver import solvers as h
from halver.solvers.estimators import CoresetEstimator, CoresetSearchCV
from halver.solvers.learner import progress

METHODS = ["uniform", "sensitivity", "discrepancy", "hybrid"]
TREE = DecisionTreeClassifier(max_depth=4)


class Spy(RegressorMixin, BaseEstimator):
    """Predicts a constant, and keeps all that it is fitted to."""

    seen = ()

    def __init__(self, answer=0.0):
        self.answer = answer

    def fit(self, X, y, sample_weight=None):
        Spy.seen += (X,)
        self.fitted_ = True
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


@pytest.fixture
def spy():
    Spy.seen = ()
    return Spy()


def assert_sound(core, size, total):
    assert len(set(core.indices)) == len(core) == size
    assert core.weights.min() > 0 and core.weights.sum() == pytest.approx(total)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [3, 70, 395])
def test_size_weights_and_every_class(method, size, table, rng):
    X, _, y = table(400)
    labels, weights = np.array(["no", "yes", "once"])[np.r_[2, y[1:]]], rng.lognormal(0, 2, len(X))
    X[::7, 0], weights[5] = np.nan, 0
    core = h.compress(X, labels, size=size, loss=h.Learner(TREE), method=method, sample_weight=weights, effort="low")
    assert_sound(core, size, weights.sum())
    assert set(core.y) == {"no", "yes", "once"} and 5 not in core.indices
    assert np.array_equal(core.X, X[core.indices], equal_nan=True)


@pytest.mark.parametrize("method", ["discrepancy", "hybrid"])
@pytest.mark.parametrize(("size", "y"), [(1, np.arange(90) % 3), (2, np.arange(90) % 3), (40, np.zeros(90))])
def test_fewer_rows_than_classes_and_a_constant_target(method, size, y, rng):
    for estimator in (TREE, DecisionTreeRegressor()):
        core = h.compress(rng.normal(size=(90, 2)), y, size=size, loss=h.Learner(estimator), method=method)
        assert_sound(core, size, 90)


def test_a_class_of_one_row_survives_early_stopping(classifier, table):
    X, _, y = table(800)
    y[3] = 2
    assert 3 in h.compress(X, y, size=40, loss=h.Learner(classifier), effort="low").indices


def test_a_stream_in_small_buffers_keeps_each_of_many_classes(rng):
    sketch = h.Sketch(size=60, loss=h.Learner(TREE), buffer=512)
    for _ in range(10):
        sketch.update(rng.normal(size=(600, 2)), rng.permutation(np.r_[np.zeros(541), 1:60]))
    assert len(set(sketch.coreset().y)) == 60


def test_the_seed_alone_decides_and_the_estimator_is_untouched(table):
    X, _, y = table(1000)
    tree = DecisionTreeClassifier(splitter="random", max_depth=5)

    def rows(seed, threads):
        with h.threads(threads):
            return h.compress(X, y, size=60, loss=h.Learner(tree), effort="low", seed=seed).indices.tolist()

    assert rows(0, 1) == rows(0, 2) != rows(1, 1)
    assert tree.random_state is None and not hasattr(tree, "tree_")


def test_weights_are_equal_by_discrepancy_and_for_an_estimator_that_takes_none(table):
    X, _, y = table(1000)
    for estimator, method in ((TREE, "discrepancy"), (KNeighborsClassifier(), "hybrid")):
        core = h.compress(X, y, size=50, loss=h.Learner(estimator), method=method, effort="low")
        assert core.weights == pytest.approx(20)


def test_the_teacher_is_fitted_once_to_a_sample_or_not_at_all(spy, rng, monkeypatch):
    monkeypatch.setattr("halver.solvers.learner.loss.TEACHER_ROWS", 500)
    X, y = rng.normal(size=(2000, 2)), rng.normal(size=2000)
    h.compress(X, y, size=64, loss=h.Learner(spy), effort="low")
    assert [len(rows) for rows in Spy.seen if len(rows) > 64] == [500]
    teacher, Spy.seen = Spy().fit(X, y), ()
    h.compress(X, y, size=64, loss=h.Learner(spy, teacher=teacher), effort="low")
    assert 0 < max(map(len, Spy.seen)) < 64


@pytest.fixture
def frame(rng):
    n = 600
    return pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "town": rng.choice(["Ely", "Bath", None], n),
            "ward": pd.Categorical(rng.choice([7, 3], n)),
            "visits": rng.integers(5, size=n),
        }
    )


def test_the_estimator_sees_a_frame_as_it_was_with_text_as_categories(frame, spy):
    frame = frame.drop_duplicates(ignore_index=True)
    core = h.compress(frame, frame.visits, size=40, loss=h.Learner(spy), effort="low")
    pd.testing.assert_frame_equal(core.X, frame.iloc[core.indices])
    pd.testing.assert_frame_equal(Spy.seen[0], frame.astype({"town": "category"}))


def test_frames_suit_boosters_and_pipelines_that_pick_columns(frame, classifier):
    y = np.where(frame.town == "Ely", "a", "b")
    text = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include=["object", "string"])))
    for estimator in (classifier, make_pipeline(text, TREE)):
        loss = h.Learner(estimator)
        core = h.compress(frame, y, size=50, loss=loss, effort="low")
        assert_sound(core, 50, len(frame))
    polars = pytest.importorskip("polars").from_pandas(frame.astype({"ward": int}))
    assert h.compress(polars, y, size=50, loss=loss, effort="low").X.schema == polars.schema


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_other_boosters_take_frames_and_many_classes(library, frame):
    module, options = pytest.importorskip(library), {"n_estimators": 3}
    is_xgboost = library == "xgboost"
    estimator = (
        module.XGBClassifier(enable_categorical=True, **options) if is_xgboost else module.LGBMClassifier(**options)
    )
    core = h.compress(frame, frame.visits + 10, size=50, loss=h.Learner(estimator), effort="low")
    assert set(core.y) == {10, 11, 12, 13, 14}


def test_class_weights_may_name_the_labels(table):
    X, _, y = table(400)
    loss = h.Learner(DecisionTreeClassifier(max_depth=3, class_weight={"no": 1, "yes": 3}))
    assert_sound(h.compress(X, np.array(["no", "yes"])[y], size=40, loss=loss, effort="low"), 40, 400)


def test_max_discrepancy_is_the_gap_at_a_fitted_model_and_balancing_lowers_it(table):
    X, _, y = table(4000)
    loss = h.Learner(DecisionTreeClassifier(max_depth=3, min_samples_leaf=50))
    adversary = h.Adversary(X, y, loss=loss)
    core = h.compress(X, y, size=128, loss=loss, method="discrepancy")
    worst = adversary(core)
    chances = worst.query.predict_proba(X).clip(1e-7, 1 - 1e-7)
    gap = log_loss(y, chances) - log_loss(core.y, chances[core.indices], sample_weight=core.weights)
    assert worst.value == pytest.approx(abs(gap), rel=1e-4) and worst.upper_bound is None
    assert loss.values(X, y, [worst.query]).mean() == pytest.approx(log_loss(y, chances), rel=1e-4)
    samples = [h.compress(X, y, size=128, loss=loss, method="uniform", seed=seed) for seed in range(7)]
    assert worst.value < np.median([adversary(sample).value for sample in samples])


def test_a_sketch_fits_no_model_until_its_last_cut(spy, rng):
    sketch = h.Sketch(size=40, loss=h.Learner(spy), buffer=512, effort="low")
    X, y = rng.normal(size=(3000, 2)), rng.normal(size=3000)
    for part in np.array_split(np.arange(3000), 10):
        sketch.update(X[part], y[part])
    assert Spy.seen == () and sketch.rows_held < 1500
    core = sketch.coreset()
    assert_sound(core, 40, 3000)
    assert np.array_equal(core.X, X[core.indices])


def test_a_sketch_is_saved_without_its_estimator_and_merges(frame, classifier, tmp_path):
    y, path = frame.town.isna(), tmp_path / "sketch.npz"
    loss = h.Learner(classifier, teacher=clone(classifier).fit(frame.astype({"town": "category"}), y))
    first, second = (h.Sketch(size=40, loss=loss, effort="low") for _ in range(2))
    first.update(frame[:300], y[:300])
    second.update(frame[300:], y[300:])
    second.save(path)
    assert all(array.dtype != object for array in np.load(path, allow_pickle=False).values())
    with pytest.raises(ValueError, match=r"your own HistGradientBoostingClassifier.*loss="):
        h.Sketch.load(path)
    with pytest.raises(ValueError, match="loss differs"):
        h.Sketch.load(path, loss=h.Learner(HistGradientBoostingClassifier()))
    first.merge(h.Sketch.load(path, loss=h.Learner(classifier, teacher=loss.teacher, progress=False)))
    assert_sound(first.coreset(), 40, 600)


def test_a_sketch_for_xgboost_opens_though_a_parameter_is_nan(table, tmp_path):
    loss = h.Learner(pytest.importorskip("xgboost").XGBClassifier())
    sketch, (X, _, y) = h.Sketch(size=40, loss=loss), table(100)
    sketch.update(X, y)
    sketch.save(tmp_path / "sketch.npz")
    assert h.Sketch.load(tmp_path / "sketch.npz", loss=loss).rows_seen == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": DecisionTreeClassifier}, "must be an instance"),
        ({"estimator": "trees"}, "must be an instance"),
        ({"estimator": KMeans()}, "KMeans is neither"),
        ({"estimator": SVC()}, "no predict_proba"),
        ({"estimator": SVR(kernel="precomputed")}, "precomputed"),
        ({"estimator": TREE, "teacher": TREE}, "fitted already"),
        ({"estimator": TREE, "teacher": DecisionTreeRegressor().fit([[0]], [0])}, "both be classifiers"),
    ],
)
def test_an_estimator_that_cannot_serve_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        h.Learner(**options)


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        (h.Learner(DecisionTreeClassifier(max_depth=-1)), {}, "DecisionTreeClassifier.fit failed.*max_depth"),
        (h.Learner(KNeighborsClassifier()), {}, "KNeighborsClassifier.fit failed.*NaN"),
        (h.Learner(Spy(np.inf)), {}, "not finite"),
        (h.Learner(TREE, teacher=clone(TREE).fit(np.eye(3), [0, 5, 6])), {}, "label 1.*teacher's classes"),
        (h.Learner(TREE, teacher=clone(TREE).fit(np.eye(2), [0, 1])), {}, "predict failed.*features"),
        (h.Learner(TREE), {"queries": h.Ball(1.0)}, "takes no queries"),
    ],
)
def test_a_failure_names_its_cause(loss, options, message, table):
    X, _, y = table(100)
    X[0, 0] = np.nan
    with pytest.raises(ValueError, match=message):
        h.compress(X, y, size=40, loss=loss, **options)


def test_infinite_values_and_fit_are_refused(table):
    X, _, y = table(100)
    with pytest.raises(ValueError, match="its estimator's own fit"):
        h.fit(X, y, loss=h.Learner(TREE))
    X[4, 1] = np.inf
    with pytest.raises(ValueError, match="row 4, column 1 is inf"):
        h.compress(X, y, size=40, loss=h.Learner(TREE))


@pytest.mark.parametrize("method", ["sensitivity", "hybrid"])
def test_long_work_shows_progress_unless_told_not_to(method, table, capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    X, _, y = table(200)
    for shown in (True, False):
        h.compress(X, y, size=40, loss=h.Learner(TREE, progress=shown), method=method, effort="low")
        assert ("halver" in capsys.readouterr().err) == shown


def test_scikit_learn_is_imported_only_when_needed():
    subprocess.run(
        [sys.executable, "-c", "import sys, halver.solvers; assert 'sklearn' not in sys.modules"], check=True
    )


def test_the_estimator_takes_a_learner_for_trees_and_folds_class_weights_in_once(classifier, table):
    X, _, y = table(3000)
    classifier.set_params(class_weight={0: 9, 1: 1})
    model = CoresetEstimator(classifier, size=200, effort="low").fit(X, y)
    assert isinstance(model.loss_, h.Learner) and len(model.indices_) == 200
    full = clone(classifier).fit(X, y).predict_proba(X)[:, 1].mean()
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(full, abs=0.05)
    assert CoresetEstimator(KNeighborsClassifier(), size=200, effort="low").fit(X, y).score(X, y) > 0.68


def test_a_search_shares_a_coreset_among_candidates_with_one_aim(regressor, table, monkeypatch):
    X, signal, _ = table(900)
    used = []

    def recorded(*data, loss, **options):
        used.append((loss.estimator.loss, loss.estimator.max_depth))
        return h.compress(*data, loss=loss, **options)

    monkeypatch.setattr("halver.solvers.estimators.training.compress", recorded)
    grid = {"max_depth": [1, 4], "loss": ["squared_error", "absolute_error"]}
    search = CoresetSearchCV(regressor, grid, size=150, cv=2, effort="low").fit(X, signal)
    assert used == [("squared_error", None)] * 2 + [("absolute_error", None)] * 2
    assert search.best_params_["max_depth"] == 4
