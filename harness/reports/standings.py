"""The few lines that end a sweep: who won, and what went wrong."""

import numpy as np
import pandas as pd

from halver.harness.records.table import ERRORS, SETTING, successes

MAX_REASONS = 5


def standings(table: pd.DataFrame) -> str:
    """For each loss and error, the solver with the lowest median in the most contests: one a setting and size."""
    runs = successes(table)
    lines = [
        {"loss": loss, "error": name, **_winner(measured, column)}
        for loss, of_loss in runs.groupby("loss", sort=False)
        for column, name in ERRORS.items()
        if column in of_loss and not (measured := of_loss.dropna(subset=column)).empty
    ]
    counts = ", ".join(f"{count} {status}" for status, count in table["status"].value_counts().items())
    reasons = table[table["status"] != "ok"].value_counts(["status", "solver", "reason"]).head(MAX_REASONS)
    problems = [f"  {count} {status} ({solver}): {reason}" for (status, solver, reason), count in reasons.items()]
    for column, name in ERRORS.items():
        infinite = runs.loc[runs[column] == np.inf, "solver"].value_counts() if column in runs else {}
        problems += [f"  {count} with infinite {name} ({solver})" for solver, count in infinite.items()]
    won = [pd.DataFrame(lines).to_string(index=False), ""] if lines else []
    return "\n".join(["", *won, f"Runs:     {counts}", *problems])


def _winner(runs: pd.DataFrame, column: str) -> dict[str, str]:
    """Ratios are geometric means over the contests in which both solvers ran."""
    medians = runs.groupby([*SETTING, "size", "solver"], dropna=False)[column].median().unstack("solver")
    wins = medians.idxmin(axis=1).value_counts()
    best = wins.index[0]

    def lead(rival: pd.Series | None) -> str:
        ratios = pd.Series(dtype=float) if rival is None else (rival / medians[best]).dropna()
        with np.errstate(divide="ignore", invalid="ignore"):  # Errors may be infinite.
            mean = np.exp(np.log(ratios).mean())
        return "-" if np.isnan(mean) else f"{mean:.3g}x".replace("infx", "infinitely")

    return {
        "winner": best,
        "contests won": f"{wins.iloc[0]}/{len(medians)}",
        "below the rest": lead(medians.drop(columns=best).min(axis=1)),
        "below uniform": lead(medians.get("uniform")),
    }
