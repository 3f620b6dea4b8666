import numpy as np
import pytest

from halver.solvers.numerics.neighbours import kd_order


@pytest.mark.parametrize("n", [1, 2, 3, 100, 1001])
@pytest.mark.parametrize("d", [1, 40])
def test_the_order_is_a_permutation_even_with_ties(n, d, rng):
    assert sorted(kd_order(rng.integers(2, size=(n, d)).astype(float), rng)) == list(range(n))


def test_points_on_a_line_are_paired_with_their_neighbours(rng):
    points = rng.permutation(64).astype(float)
    pairs = points[kd_order(points[:, None], rng)].reshape(-1, 2)
    assert np.all(pairs[:, 0] // 2 == pairs[:, 1] // 2)


def test_every_fourth_point_is_not_biased_towards_a_corner(rng):
    points = rng.normal(size=(4096, 8))
    ordered = points[kd_order(points, rng)]
    assert np.linalg.norm(ordered[::4].mean(0) - points.mean(0)) < np.sqrt(8 / 1024)
