import numpy as np
import pytest
from scipy.special import expit

from halver.solvers.numerics.elementary import decay, decayed_sums, sigmoid, softplus

T = np.r_[np.linspace(-60, 60, 4001), -1e300, 1e300, 0.0]


def test_softplus_and_sigmoid_match_the_libraries():
    assert softplus(T) == pytest.approx(np.logaddexp(0, T), rel=1e-13, abs=1e-80)
    assert sigmoid(T) == pytest.approx(expit(T), rel=1e-13, abs=1e-80)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 5e-7), (np.float64, 1e-13)])
def test_decay_matches_exp2_and_never_wraps(dtype, tolerance):
    t = np.r_[np.linspace(-50, 0, 1001), -1e4, -1e30, 1e-3].astype(dtype)
    assert decay(t.copy()) == pytest.approx(np.exp2(np.minimum(t, 0).astype(float)), rel=tolerance, abs=1e-17)


@pytest.mark.parametrize("root", [False, True])
def test_tiled_sums_match_the_whole_matrix(root, rng):
    left, right, weights = rng.random((300, 5)), -rng.random((700, 5)), rng.normal(size=700)
    t = left @ right.T
    assert decayed_sums(left, right, weights, root) == pytest.approx(np.exp2(-np.sqrt(-t) if root else t) @ weights)


@pytest.mark.parametrize("view", [np.asfortranarray, lambda t: t.transpose(1, 2, 0), lambda t: t[::-1, ::2]])
def test_any_layout_gives_the_same_values(view, rng):
    t = view(rng.normal(size=(4, 5, 6)))
    assert softplus(t) == pytest.approx(np.logaddexp(0, t))
