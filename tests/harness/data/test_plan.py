from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from halver.harness.config.grid import expand
from halver.harness.config.library import Library
from halver.harness.config.run import Component
from halver.harness.config.settings import load
from halver.harness.data.plan import load_data, obstacles
from halver.solvers import LinearModel


@dataclass(frozen=True)
class Bounded(LinearModel):
    l2: float = 1.0
    greatest: float = np.inf

    value = slope = curvature = None

    @property
    def target_range(self):
        return 0.0, self.greatest


@pytest.fixture(scope="module")
def runs():
    """Least squares, a loss for counts and one for shares, on targets that are 0 or 1 and then of either sign."""
    overrides = ["experiment=smoke", "loss=least_squares", "solver=uniform", "size=8", "seed=0"]
    plain = [run for run, _ in expand(load(overrides, Library(Path("no folder"))))]
    own = [Component(f"to {top}", {"_target_": f"{__name__}.Bounded", "greatest": top}) for top in (np.inf, 1.0)]
    return [replace(run, loss=loss) for run in plain for loss in (run.loss, *own)]


def test_scaling_keeps_a_target_within_its_losss_range(runs):
    data = load_data(runs)
    free, counts, shares = (data[run.problem_identity].train.y["number"] for run in runs[:3])
    assert set(shares) == {0, 1}
    assert counts == pytest.approx(shares / shares.std())
    assert free == pytest.approx(counts - counts.mean())
    assert len({data[run.problem_identity].fingerprint for run in runs[:3]}) == 3


def test_a_target_outside_the_range_skips_the_run(runs):
    reasons = obstacles(runs, load_data(runs))
    assert [reasons.get(run.identity) for run in runs] == [
        *[None] * 4,
        "mixture: the target must be at least 0 for Bounded",
        "mixture: the target must be at least 0 and at most 1 for Bounded",
    ]


def test_seeds_vary_the_split_only_when_asked(runs):
    seeded = [replace(runs[0], seed=seed, split_seed=split) for seed, split in ((0, None), (1, None), (0, 0), (-1, -1))]
    data = load_data(seeded)
    first, shared, zero, other = (data[run.problem_identity].fingerprint for run in seeded)
    assert first == shared == zero != other
