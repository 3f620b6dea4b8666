"""The examples of the README and of the main pages run, and every link between pages leads somewhere."""

import re
from pathlib import Path

import pytest

from halver.harness.records.table import read_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "results/paper/report.md"]


def test_readme(run_examples):
    names = run_examples("README.md", languages=())
    assert names["model"].score(names["X"], names["y"]) > 0.7


def test_library(run_examples):
    names = run_examples("docs/library.md")
    assert names["model"].coef_[0] == pytest.approx([2, -1, 0.5, 0, 1], abs=0.1)
    assert names["rates"] == pytest.approx([0.5, 0, 0, 0, 0, -2], abs=0.05)
    assert (len(names["week"]), len(names["robust"]), len(names["moments"])) == (256, 128, 128)


def test_learners(run_examples):
    names = run_examples("docs/learners.md", languages=())
    assert names["model"].score(names["X"], names["y"]) > 0.72


def test_experiments(run_examples):
    run_examples("docs/experiments.md")
    assert set(read_table(Path("results/smoke"))["status"]) == {"ok"}
    assert set(read_table(Path("results/penalties"))["loss.l2"]) == {0.1, 10}
    assert Path("results/mlflow.db").is_file()
    assert Path("results/smoke/figures/max_discrepancy_logistic.pdf").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
