from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from halver import solvers as h

KERNEL = h.GaussianKernel(1.0)
PLAIN = h.Chain(schedule=(h.Discrepancy(h.Greedy()),))


@pytest.fixture
def X(rng):
    return rng.normal(size=(1500, 2))


def mmd(X, core):
    signed = -np.ones(len(X))
    signed[core.indices] += core.weights
    return np.sqrt(signed @ np.exp(-((X[:, None] - X) ** 2).sum(2) / 2) @ signed) / len(X)


def test_plain_halving_keeps_equal_weights_and_reports_its_error(X):
    steps = h.halvings(X, size=50, loss=KERNEL, method=PLAIN)
    assert [len(step.coreset) for step in steps] == [800, 400, 200, 100, 50]
    for step in steps:
        assert step.coreset.weights == pytest.approx(1500 / len(step.coreset))
        assert step.error == pytest.approx(mmd(X, step.coreset), rel=1e-2)
    assert all(set(b.coreset.indices) <= set(a.coreset.indices) for a, b in pairwise(steps))


def test_the_schedule_alternates_and_ends_on_its_last_entry(X):
    calls = []

    class Spy(h.Uniform):
        def compact(self, pool, size, problem, rng):
            calls.append((self is first, size))
            return super().compact(pool, size, problem, rng)

    first = Spy()
    h.compress(X, size=200, loss=KERNEL, method=h.Chain(schedule=(first, Spy())))
    assert calls == [(False, 800), (True, 400), (False, 200)]


@pytest.mark.parametrize(
    ("opening", "residual", "swaps", "reweight"), list(product([None, h.Uniform()], *[[False, True]] * 3))
)
def test_every_switch_works_with_every_other(X, opening, residual, swaps, reweight, assert_valid):
    chain = replace(h.PRESETS["hybrid"], opening=opening, residual=residual, swaps=swaps, reweight=reweight)
    assert_valid(h.compress(X, size=37, loss=h.Covariance(), method=chain), X, None, 37)


def test_each_refinement_lowers_the_error(X):
    chain = h.Chain(schedule=(h.Uniform(), h.Discrepancy()))
    errors = []
    for switch in ({}, {"residual": True}, {"swaps": True}, {"reweight": True}):
        chain = replace(chain, **switch)
        errors.append(np.mean([mmd(X, h.compress(X, size=64, loss=KERNEL, method=chain, seed=s)) for s in range(3)]))
    assert all(after < 0.8 * before for before, after in pairwise(errors))


def test_more_effort_lowers_the_error(X):
    efforts = ("low", "normal", "high")
    low, normal, high = (mmd(X, h.compress(X, size=32, loss=KERNEL, method="discrepancy", effort=e)) for e in efforts)
    assert high < normal < low


def test_long_inputs_are_halved_in_segments(rng, assert_valid):
    X, weights = rng.normal(size=(20_001, 2)), rng.lognormal(size=20_001)
    core = h.compress(X, size=100, loss=h.Covariance(), method=PLAIN, sample_weight=weights)
    assert_valid(core, X, None, 100, weights)


@pytest.mark.parametrize("size", [150, 215, 260])
def test_reweighting_never_loses_when_moments_are_barely_matchable(size, rng):
    *_, before, after = h.halvings(rng.standard_t(4, (4000, 20)), size=size, loss=h.Covariance(), method="hybrid")
    assert after.error < before.error
