from itertools import product

import numpy as np
import pytest

from halver import solvers as h

BALANCING = [h.Greedy(), h.SelfBalancingWalk(), h.GramSchmidtWalk(), h.PairedFlips()]
every = pytest.mark.parametrize("solver", [*BALANCING, h.RandomSigns(), h.Exhaustive()], ids=repr)


def length(solver, V, rng, start=None):
    start = np.zeros(V.shape[1]) if start is None else start
    signs = solver.signs(V @ V.T, V @ start, rng)
    assert set(signs) <= {-1, 1}
    return np.linalg.norm(start + signs @ V)


@pytest.mark.parametrize("seed", range(5))
def test_exhaustive_search_is_the_optimum(seed):
    rng = np.random.default_rng(seed)
    V, start = rng.normal(size=(9, 3)), rng.normal(size=3)
    best = np.linalg.norm(start + np.array(list(product([-1, 1], repeat=9))) @ V, axis=1).min()
    assert length(h.Exhaustive(), V, rng, start) == pytest.approx(best)


@pytest.mark.parametrize("solver", BALANCING, ids=repr)
def test_balancing_closes_most_of_the_gap_from_coins_to_the_optimum(solver, rng):
    problems = rng.normal(size=(40, 14, 2))
    ours, coins, best = (
        np.mean([length(s, V, rng) for V in problems]) for s in (solver, h.RandomSigns(), h.Exhaustive())
    )
    assert ours - best < 0.4 * (coins - best)


def test_exhaustive_search_refuses_long_inputs(rng):
    with pytest.raises(ValueError, match="at most 24"):
        h.Exhaustive().signs(np.eye(25), np.zeros(25), rng)


@pytest.mark.parametrize("seed", range(10))
def test_the_greedy_bound_holds_at_every_prefix(seed):
    rng = np.random.default_rng(seed)
    V = rng.standard_t(3, (200, 1 + seed))
    signs = h.Greedy().signs(V @ V.T, np.zeros(200), rng)
    assert np.all((np.cumsum(signs[:, None] * V, axis=0) ** 2).sum(1) <= np.cumsum((V**2).sum(1)) + 1e-9)


def test_greedy_by_hand(rng):
    v = np.array([3.0, 1, 1, 2])
    assert list(h.Greedy().signs(np.outer(v, v), v * 0.5, rng)) == [-1, 1, 1, 1]


def test_no_flip_improves_on_paired_flips(rng):
    V = rng.normal(size=(60, 5))
    signs = h.PairedFlips().signs(V @ V.T, np.zeros(60), rng)
    assert np.linalg.norm(signs @ V - 2 * signs[:, None] * V, axis=1).min() >= np.linalg.norm(signs @ V) - 1e-9


@pytest.mark.parametrize("solver", BALANCING, ids=repr)
def test_balancing_cancels_what_came_before(solver, rng):
    V = rng.normal(size=(128, 3))
    assert np.mean([length(solver, V, rng, np.full(3, 10.0)) for _ in range(10)]) < np.sqrt(V.size) / 4


@every
def test_zero_vectors_are_signed(solver, rng):
    assert length(solver, np.zeros((6, 2)), rng) == 0


@every
def test_every_solver_halves_in_a_chain(solver, rng, assert_valid):
    X = rng.normal(size=(301, 2))
    chain = h.Chain(schedule=(h.Discrepancy(solver),), residual=True)
    assert_valid(h.compress(X, size=21, loss=h.GaussianKernel(), method=chain), X, None, 21)


def test_splitting_numbers(rng):
    assert abs(h.split_evenly([8, 7, 6, 5, 4]) @ [8, 7, 6, 5, 4]) == 2  # Karmarkar and Karp's result; 0 is best.
    assert h.split_evenly([5, -5]) @ [5, -5] == 0
    numbers = rng.normal(size=1000)
    assert abs(h.split_evenly(numbers) @ numbers) < 1e-9
