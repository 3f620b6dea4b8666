import pandas as pd
import pytest

from halver.harness.figures.style import slugs
from halver.harness.figures.views import PLACE, placed

RUNS = pd.DataFrame(
    {
        "solver": ["a(k=2)", "a(k=8, deep.on=True)", "a(rank=1, k=8)", "b(deep.on=False)"],
        "solver.k": [2, 8, 8, None],
        "rows": [10, 10, 20, 20],
    }
)


@pytest.mark.parametrize(
    ("x", "solvers", "places"),
    [
        ("solver.k", ["a", "a(deep.on=True)", "a(rank=1)", "b(deep.on=False)"], [2, 8, 8]),
        ("solver.deep.on", ["a(k=2)", "a(k=8)", "a(rank=1, k=8)", "b"], ["True", "False"]),
        ("rows", list(RUNS["solver"]), [10, 10, 20, 20]),
    ],
)
def test_a_solvers_own_parameter_moves_from_its_label_to_the_axis(x, solvers, places):
    runs = placed(RUNS, x)
    assert (runs["solver"].tolist(), runs[PLACE].dropna().tolist()) == (solvers, places)


def test_labels_that_look_alike_get_their_own_files():
    assert list(slugs(["a b", "a/b", "A b", "a b"]).values()) == ["a_b", "a_b_", "A_b__"]
