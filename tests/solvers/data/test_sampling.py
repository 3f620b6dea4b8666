import numpy as np
import pytest

from halver.solvers.data import sampling
from halver.solvers.data.sampling import inclusion, sample, systematic


def test_inclusion_by_hand():
    assert inclusion(np.array([100.0, 10, 1, 1, 2]), 3) == pytest.approx([1, 1, 0.25, 0.25, 0.5])
    assert inclusion(np.array([1.0, 0, 3]), 2) == pytest.approx([1, 0, 1])


@pytest.mark.parametrize("seed", range(20))
def test_inclusion_is_capped_and_proportional(seed):
    rng = np.random.default_rng(seed)
    mass, size = rng.lognormal(0, 5, 50), rng.integers(1, 50)
    p = inclusion(mass, size)
    assert p.sum() == pytest.approx(size) and p.max() <= 1
    ratios = (p / mass)[p < 1]
    assert ratios == pytest.approx(ratios[0]) and np.all(mass[p >= 1] * ratios[0] >= 1 - 1e-9)


def test_rows_are_drawn_with_their_probabilities(rng):
    importance = rng.lognormal(size=60)
    counts = np.bincount(np.concatenate([sample(np.ones(60), importance, 20, rng)[0] for _ in range(3000)]))
    assert counts / 3000 == pytest.approx(inclusion(importance, 20), abs=0.04)


def test_systematic_rounding_tracks_every_prefix(rng):
    expected = 2 * inclusion(rng.random(101), 40)
    counts = systematic(expected, rng)
    assert counts.sum() == 80 and np.abs(np.cumsum(counts - expected)).max() < 1


def test_drawing_in_chunks_changes_nothing(monkeypatch):
    p = inclusion(np.random.default_rng(0).lognormal(0, 2, 1000), 30)
    whole = sampling.draw(p, 30, np.random.default_rng(1))
    monkeypatch.setattr(sampling, "CHUNK", 40)
    assert np.array_equal(sampling.draw(p, 30, np.random.default_rng(1)), whole)
