"""`halver report`, on stored tables."""

import re
from pathlib import Path

import pytest

from halver.harness.cli import main
from halver.harness.records.table import write_table
from halver.harness.reports import page


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, rows):
        Path("results", name).mkdir(parents=True)
        write_table(Path("results", name), rows)

    return write


def test_a_report_has_tables_in_both_forms_and_figures(run_rows, store):
    run_rows[0] |= {"status": "failed", "reason": "<no luck>"}
    store("one", [row | {"50%_off": row["seed"] - (row["solver"] == "mine")} for row in run_rows])
    assert main(["report", "one", "--measure", "50%_off", "--baseline", "theirs"]) == 0
    folder = Path("results/one/report")
    text = (folder / "report.md").read_text()
    assert "| NA | 0.0 | -1.00 lower |" in text
    assert r"| uniform | failed | \<no luck\> | 1 |" in text
    links = re.findall(r"\]\(([^)]+)\)", text)
    assert {Path(link).suffix for link in links} == {".md", ".tex", ".png"}
    assert all((folder / link).is_file() for link in links)
    assert r"50\%\_off, minus that of theirs" in (folder / "tables/50__off_paired_logistic.tex").read_text()


def test_two_experiments_are_compared_solver_by_solver_and_ranked_together(run_rows, store, monkeypatch):
    monkeypatch.setattr(page, "view", lambda *_, **__: False)
    run_rows = [row | {"test_loss": 1 + row["max_discrepancy"] / 50, "full_test_loss": 1} for row in run_rows]
    store("old", [row for row in run_rows if row["solver"] != "mine"])
    store("new", [row | {"max_discrepancy": row["max_discrepancy"] / 4} for row in run_rows])
    assert main(["report", "new", "results/old", "--where", "dataset=NA"]) == 0
    tables = {path.stem: path.read_text().splitlines()[2:] for path in Path("results/new/report-old").glob("*/*.md")}
    assert tables["max_discrepancy_changes_logistic"][::2] == [
        "| data set | uniform | theirs |",
        "| NA | 0.25 lower | 0.25 lower |",
    ]
    assert tables["max_discrepancy_winners_logistic"][2:] == ["| NA | mine | new: theirs / mine | 2.00 |"]
    assert tables["test_loss_rows_needed_logistic"][2] == "| NA | over 100 | 100 | 100 | over 100 | 100 |"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("two", "stored there: far, one"),
        ("one results/one", "with itself"),
        ("one far", "no runs to pair"),
        ("one --measure speed", "choose from max_discrepancy"),
        ("one --x solver.speed", "no run has a value of solver.speed"),
        ("one --baseline best", "choose from uniform, mine, theirs"),
        ("one --where size=7", "choose from 10, 100"),
        ("one --where colour=red", "no column 'colour'"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(arguments, message, run_rows, store, capsys):
    store("one", run_rows)
    store("far", [row | {"rows": 500} for row in run_rows])
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path("results").glob("*/report*"))
