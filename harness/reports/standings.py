"""The few lines that end a sweep: who won, and what went wrong."""

import numpy as np
import pandas as pd

from halver.harness.records.table import ERRORS, measures, successes
from halver.harness.reports.estimates import CONFIDENCE, by, number
from halver.harness.reports.paired import Verdict, verdicts

MAX_REASONS = 5
NO_WINNER = "none is clear"


def standings(table: pd.DataFrame) -> str:
    """For each loss and error, the solvers that are clearly best in some setting. Then the runs that went wrong."""
    runs = successes(table)
    lines = [
        {"loss": loss, "error": name, **line}
        for loss, of_loss in by(runs, "loss").items()
        for column, name in ERRORS.items()
        if column in measures(of_loss)
        for line in _winners(list(verdicts(of_loss, column).values()))
    ]
    counts = ", ".join(f"{count} {status}" for status, count in table["status"].value_counts().items())
    reasons = table[table["status"] != "ok"].value_counts(["status", "solver", "reason"]).head(MAX_REASONS)
    problems = [f"  {count} {status} ({solver}): {reason}" for (status, solver, reason), count in reasons.items()]
    for column, name in ERRORS.items():
        infinite = runs.loc[runs[column] == np.inf, "solver"].value_counts() if column in runs else {}
        problems += [f"  {count} with infinite {name} ({solver})" for solver, count in infinite.items()]
    won = ["", pd.DataFrame(lines).fillna("-").to_string(index=False)] if lines else []
    if any(line["winner"] == NO_WINNER for line in lines):
        won.append(
            f"A winner's {CONFIDENCE:.0%} interval must put it below every rival. More seeds narrow the intervals."
        )
    return "\n".join([*won, "", f"Runs:     {counts}", *problems])


def _winners(found: list[Verdict]) -> list[dict[str, str]]:
    """A line for each winner. Its leads are geometric means over the settings that it won."""
    wins: dict[str, list[Verdict]] = {}
    for verdict in found:
        if verdict.is_clear:
            wins.setdefault(verdict.leader, []).append(verdict)
    if found and not wins:
        return [{"winner": NO_WINNER}]
    return [
        {
            "winner": winner,
            "settings won": f"{len(won)}/{len(found)}",
            "below the rest": _times([each.leads[each.runner_up].value for each in won]),
            "below uniform": _times([each.leads["uniform"].value for each in won if "uniform" in each.leads]),
        }
        for winner, won in sorted(wins.items(), key=lambda pair: -len(pair[1]))
    ]


def _times(ratios: list[float]) -> str:
    return f"{number(np.exp(np.log(ratios).mean()))}x" if ratios else "-"
