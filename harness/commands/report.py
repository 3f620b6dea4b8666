"""`halver report`: tables, intervals and figures for a stored experiment, or for two."""

import argparse
from pathlib import Path

import pandas as pd

from halver.harness.commands.options import add_results_option
from halver.harness.errors import ConfigError
from halver.harness.records.table import read_table, shown
from halver.harness.reports.page import WITHIN, Outline, joined, write_report
from halver.harness.reports.standings import standings


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    if not arguments.within >= 0:
        raise ConfigError(f"--within must be at least 0, not {arguments.within}")
    names = [name for name in (arguments.name, arguments.other) if name is not None]
    folders = {name: _folder(name, arguments.results) for name in names}
    if len({folder.resolve() for folder in folders.values()}) < len(names):
        raise ConfigError(f"{arguments.name} cannot be compared with itself")
    twins: dict[str, tuple[str, str]]
    if arguments.other is None:
        table, twins, default = read_table(folders[arguments.name]), {}, "report"
    else:
        table, twins = joined({name: read_table(folder) for name, folder in folders.items()})
        default = f"report-{folders[arguments.other].resolve().name}"
    table = _chosen(table, arguments.where)
    outline = Outline(
        title=" against ".join(names) + "".join(f", {condition}" for condition in arguments.where),
        measures=arguments.measure,
        axes=arguments.x or ["size"],
        baseline=arguments.baseline,
        within=arguments.within,
        twins=twins,
    )
    page = write_report(table, arguments.output or folders[arguments.name] / default, outline)
    print(f"{standings(table)}\nReport:   {page}")
    return 0


def _parser() -> argparse.ArgumentParser:
    description = "Write tables, paired intervals and figures for a stored experiment, or compare two."
    parser = argparse.ArgumentParser(prog="halver report", description=description)
    add = parser.add_argument
    add("name", metavar="NAME", help="an experiment under --results, or any folder with a runs.csv")
    add("other", metavar="OTHER", nargs="?", help="a second one, to compare it with")
    add(
        "--measure", action="append", default=[], help="a column to report; repeat it for more (default: the main ones)"
    )
    add("--x", action="append", help="what figures plot against, such as solver.effort; repeatable (default: size)")
    add("--baseline", metavar="SOLVER", help="what the others are compared with (default: uniform, or the first)")
    add("--where", action="append", default=[], metavar="COLUMN=VALUE", help="keep only these runs; repeatable")
    add("--within", type=float, default=WITHIN, help=f"the held-out loss's room, for rows needed (default: {WITHIN})")
    add("-o", "--output", type=Path, help="the folder to write in (default: report or report-OTHER, in NAME's)")
    add_results_option(parser)
    return parser


def _folder(name: str, results: Path) -> Path:
    for folder in (results / name, Path(name)):
        if (folder / "runs.csv").is_file():
            return folder
    stored = ", ".join(sorted(path.parent.name for path in results.glob("*/runs.csv"))) or "none"
    raise ConfigError(f"there is no {results / name / 'runs.csv'}; run the experiment first (stored there: {stored})")


def _chosen(table: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """The runs that have, in each column that is named, one of the values given for it."""
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        column, _, value = condition.partition("=")
        if column not in table:
            raise ConfigError(f"--where {condition}: there is no column {column!r}; choose from {', '.join(table)}")
        if value not in (present := table[column].map(shown).unique()):
            raise ConfigError(f"--where {condition}: no run has that value; choose from {', '.join(present)}")
        wanted.setdefault(column, []).append(value)
    for column, values in wanted.items():
        table = table[table[column].map(shown).isin(values)]
    return table
