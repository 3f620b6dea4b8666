import numpy as np
import pytest

from halver import solvers as h
from halver.solvers.data.checks import as_rows
from halver.solvers.data.sampling import subsample


def test_totals_and_norms_agree_with_the_gram_matrix(case, rng):
    rows = as_rows(*case.data(600), np.ones(600), case.loss.target)
    phi = case.loss.embed(rows, None, 50, rng)
    points, weights = phi.lift(rows), rng.normal(size=600)
    gram = phi.gram(points, points).astype(float)
    close = {"rel": 1e-4, "abs": 1e-4 * gram.max()}
    total = phi.add(phi.total(points[:250], weights[:250]), phi.total(points[250:], weights[250:]))
    assert np.linalg.eigvalsh(gram)[0] > -1e-4 * gram.max()
    assert phi.squared_norms(points) == pytest.approx(np.diag(gram), **close)
    assert phi.project(total, points) == pytest.approx(gram @ weights, **close)
    assert phi.squared_length(total) == pytest.approx(weights @ gram @ weights, rel=1e-4)


@pytest.mark.parametrize(("spread", "offset"), [(1, 0), (1, 1.7e9), (300, 0)])
def test_the_gaussian_map_matches_plain_differences(spread, offset, rng):
    X = np.repeat(rng.normal(size=(50, 3)) * spread, 4, axis=0) + rng.normal(size=(200, 3)) + offset
    rows = as_rows(X, None, np.ones(200), "none")
    phi = h.GaussianKernel(1.5).embed(rows, None, 50, rng)
    exact = np.exp(-((X[:, None] - X) ** 2).sum(2) / 4.5)
    assert phi.gram(phi.lift(rows), phi.lift(rows)) == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize(("loss", "queries", "gain"), [(h.Sigmoid(), h.Ball(1.0), 30), (h.KMeans(3), None, 3)])
def test_a_calibrated_total_is_far_closer_than_its_sample(loss, queries, gain, rng):
    X = rng.standard_t(5, (20_000, 3))
    rows = as_rows(X, X[:, 0] > 0, np.ones(len(X)), loss.target)
    phi = loss.embed(rows, queries, 50, rng)
    exact, sampled = phi.total_of(rows), phi.total_of(subsample(rows, 2000, rng))
    assert np.linalg.norm(phi.survey(rows, 2000, rng)[1] - exact) < np.linalg.norm(sampled - exact) / gain
