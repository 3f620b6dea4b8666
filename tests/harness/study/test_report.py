"""The report follows from the committed run table, and from nothing else."""

import shutil
from pathlib import Path

import pytest

from halver.harness.cli import main
from halver.harness.records.table import read_table
from halver.harness.study.report import QUESTIONS, write

PAPER = Path(__file__).parents[3] / "results/paper"


def test_the_table_alone_gives_the_committed_report_and_every_figure(tmp_path):
    folder = tmp_path / "paper"
    folder.mkdir()
    shutil.copy(PAPER / "runs.csv", folder)
    assert main(["figures", "experiment=paper", f"results='{tmp_path}'"]) == 0
    report = (folder / "report.md").read_text()
    assert report == (PAPER / "report.md").read_text()
    assert "Not answered" not in report
    for pattern in ("figures/*.pdf", "figures/*.png", "tables/*.tex", "tables/*.md"):
        assert len(list(folder.glob(pattern))) == len(QUESTIONS) == 10


@pytest.mark.parametrize(("power", "verdict"), [(-1, "**Yes:"), (-0.5, "**No:")])
def test_the_verdict_follows_the_table(power, verdict, tmp_path):
    table = read_table(PAPER).query("part.str.contains('rates') and loss == 'logistic' and dataset == 'flights'")
    write(table.assign(max_discrepancy=table["size"].astype(float) ** power), tmp_path)
    assert verdict in (tmp_path / "report.md").read_text()


def test_a_question_that_lacks_a_solver_is_left_unanswered(tmp_path):
    write(read_table(PAPER).query("part == 'weak_near' and solver == 'uniform'"), tmp_path)
    assert (tmp_path / "report.md").read_text().count("Not answered") == len(QUESTIONS)
