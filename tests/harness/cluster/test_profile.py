import numpy as np
import pytest

from halver.harness.cluster.profile import Profile


@pytest.mark.parametrize("n", [50, 20_000])
def test_merged_parts_give_the_weighted_moments_and_sample(n):
    rng = np.random.default_rng(0)
    X = np.c_[1e9 + np.linspace(0, 1, n), np.full(n, 0.1)]
    weights = np.r_[n, 0, np.ones(n - 2)]
    first, *rest = (Profile.of(X[rows], weights[rows], rng) for rows in np.split(np.arange(n), [0, 7, 30]))
    profile = sum(rest, first)
    mean = np.average(X, axis=0, weights=weights)
    assert profile.mean == pytest.approx(mean, abs=1e-5)
    assert profile.scale == pytest.approx([np.sqrt(np.average((X[:, 0] - mean[0]) ** 2, weights=weights)), 1], rel=1e-4)
    sample, shares = profile.sample
    assert np.average(sample[:, 0] == X[0, 0], weights=shares) == pytest.approx(0.5, abs=0.03)
    assert X[1, 0] not in sample


def test_the_sample_does_not_fall_in_with_periodic_weights():
    source = np.arange(2000) % 2
    profile = Profile.of(source[:, None] * 1.0, np.where(source, 1.6, 0.4), np.random.default_rng(0))
    sample, shares = profile.sample
    assert np.average(sample[:, 0], weights=shares) == pytest.approx(0.8, abs=0.05)
