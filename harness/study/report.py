"""Write the study's figures, tables and report from its run table, and from nothing else."""

from pathlib import Path
from types import ModuleType

import pandas as pd

from halver.harness.records.table import FLOOR, successes
from halver.harness.reports.estimates import CONFIDENCE, Unanswerable
from halver.harness.reports.markup import plain, save_table
from halver.harness.study import (
    alternation,
    duplicates,
    halvings,
    picture,
    rates,
    restriction,
    sgd,
    signs,
    streaming,
    weak,
)

# A question is a module with QUESTION and answer(runs, figure). It gets the parts whose names start with its own.
QUESTIONS = (rates, halvings, signs, alternation, weak, restriction, duplicates, sgd, streaming, picture)

OPENING = """\
# Coresets by discrepancy on real problems

`make paper` runs this study. `halver figures experiment=paper` rewrites this page, its figures and its tables from
[runs.csv](runs.csv), which holds {runs:,} runs ({statuses}), with {seeds} seeds or more for each setting.

Errors are geometric means over seeds. Brackets hold {confidence:.0%} Student's t intervals over seeds, so they
cover the methods' randomness and not the choice of data. A difference is called clear only where its interval
excludes equality, with no correction for the number of comparisons. Figures show medians, with bands over the
middle half of the seeds. Columns are standardised. Max discrepancy is the largest error that an adversarial search
finds, divided by the number of rows. Excess loss is how far, relatively, the model trained on the coreset is above
the optimum on all training rows. Errors below {floor:g} count as {floor:g}.
"""


def write(table: pd.DataFrame, folder: Path) -> None:
    runs = successes(table)
    statuses = ", ".join(f"{count:,} {status}" for status, count in table["status"].value_counts().items())
    seeds = runs.groupby("part")["seed"].nunique()
    fewest = seeds.drop("picture_backdrop", errors="ignore").min()
    pages = [OPENING.format(runs=len(table), statuses=statuses, seeds=fewest, confidence=CONFIDENCE, floor=FLOOR)]
    for place, question in enumerate(QUESTIONS, start=1):
        name = question.__name__.rpartition(".")[2]
        own = runs[runs["part"].str.contains(rf"(?:^|\+){name}")]
        pages += [f"## {place}. {question.QUESTION}\n", _answer(question, own, folder, f"{place:02}_{name}")]
    (folder / "report.md").write_text("\n".join(pages), encoding="utf-8")


def _answer(question: ModuleType, runs: pd.DataFrame, folder: Path, stem: str) -> str:
    if runs.empty:
        return "Not answered: the table has no runs for this question.\n"
    try:
        section = question.answer(runs, folder / "figures" / stem)
    except (Unanswerable, KeyError) as missing:
        return f"Not answered: the table has no runs with {plain(missing)}.\n"
    links = save_table(section.table, section.caption, folder, stem)
    findings = "".join(f"- {plain(finding)}\n" for finding in section.findings)
    return (
        f"**{plain(section.answer)}**\n\n{findings}\n![{question.QUESTION}](figures/{stem}.png)\n\n"
        f"{plain(section.method)} {links}\n"
    )
