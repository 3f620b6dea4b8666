from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest

from halver.harness.reports.paired import compare, rows_needed, verdicts

SETTING = {"loss": "logistic", "queries": "default", "trainer": "exact", "rows": None, "test_share": 0.2, "scale": True}


def runs_of(errors, dataset="one", size=8):
    return pd.DataFrame(
        {"dataset": dataset, **SETTING, "solver": solver, "size": size, "seed": seed, "error": error}
        for solver, own in errors.items()
        for seed, error in enumerate(own)
    )


def test_intervals_are_paired_and_widen_with_the_number_of_comparisons():
    # The log ratios are 1 to 5: mean 3 and standard error sqrt(0.5). With 4 degrees, t is 2.776 at 5% and 4.604 at 1%.
    base = np.array([1.0, 50, 3, 900, 0.01])
    errors = {"a": base * np.exp([1, 2, 3, 4, 5]), "b": base}
    for count, t in ((1, 2.776), (5, 4.604)):
        runs = pd.concat([runs_of(errors, f"set {each}") for each in range(count)], ignore_index=True)
        found = compare(runs, "error", {"pair": ("a", "b"), "absent": ("a", "c")})["set 0"]
        assert list(found) == ["pair"]
        assert np.log(astuple(found["pair"])) == pytest.approx(3 + np.array([0, -t, t]) * 0.5**0.5, abs=1e-3)


def test_sizes_add_degrees_of_freedom_unless_the_seed_decides_the_split():
    # At each size the log ratios are 1, 2, 3. t is 2.776 with 4 degrees of freedom, and 4.303 with 2.
    errors = {"a": np.exp([1, 2, 3]), "b": [1.0] * 3}
    runs = pd.concat([runs_of(errors), runs_of(errors, size=99)], ignore_index=True)
    for table, half in ((runs, 2.776 / 6**0.5), (runs.assign(split_seed=runs["seed"]), 4.303 / 3**0.5)):
        assert np.log(compare(table, "error", {"": ("a", "b")})["one"][""].high) == pytest.approx(2 + half, abs=1e-3)


def test_a_measure_that_is_not_positive_is_compared_by_differences():
    found = compare(runs_of({"a": [-1.0, 2], "b": [0.0, 3]}), "error", {"pair": ("a", "b")})
    assert astuple(found["one"]["pair"]) == (-1, -1, -1)


def test_sizes_that_one_solver_lacks_are_left_out():
    runs = pd.concat([runs_of({"a": [2.0, 4], "b": [1.0, 2]}), runs_of({"a": [1e-9] * 2}, size=99)], ignore_index=True)
    assert compare(runs, "error", {"pair": ("a", "b")})["one"]["pair"].value == pytest.approx(2)
    verdict = verdicts(runs, "error")["one"]
    assert (verdict.leader, verdict.is_clear) == ("a", False)


@pytest.mark.parametrize(
    ("rival", "clear"),
    [([2.0, 2.1, 1.9], True), ([0.96, 1.02, 1.08], False), ([1.1, 90, 4], False), ([np.inf] * 3, True), ([5.0], False)],
)
def test_a_winner_is_clearly_below_every_rival(rival, clear):
    verdict = verdicts(runs_of({"far": [9.0] * 3, "ours": [1.0] * 3, "rival": rival}), "error")["one"]
    assert (verdict.leader, verdict.is_clear) == ("ours", clear)


def test_a_lucky_small_size_does_not_count_as_enough_rows():
    losses = {8: [1.0, 2.0, 1.0], 16: [1.002, 1.0005, 1.0], 32: [0.9, 1.0, np.inf]}
    runs = pd.concat([runs_of({"a": own}, size=size) for size, own in losses.items()], ignore_index=True)
    needed = rows_needed(runs.assign(test_loss=runs["error"], full_test_loss=1.0), 0.001)
    assert needed["rows_needed"].tolist() == [32, 16, np.inf]
