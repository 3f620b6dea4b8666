import numpy as np
import pytest

from halver.solvers.data.cells import split
from halver.solvers.data.checks import as_rows
from halver.solvers.data.sampling import inclusion


@pytest.mark.parametrize("seed", range(12))
def test_cells_share_out_the_rows_and_the_size(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 3)).round(seed % 3 - 1)  # From all equal to few ties.
    size = int(rng.integers(100, 1300))
    p = inclusion(rng.lognormal(0, seed % 4, 2000) * (rng.random(2000) < 0.7), size)
    cells = split(as_rows(X, None, np.ones(2000), "none"), p, 50)
    assert sorted(np.concatenate([index for index, _ in cells])) == list(range(2000))
    assert sum(quota for _, quota in cells) == size
    for index, quota in cells:
        assert quota <= min(50, np.count_nonzero(p[index])) and p[index].sum() == pytest.approx(quota, abs=2)
