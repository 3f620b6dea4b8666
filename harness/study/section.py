"""One question's answer."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Section:
    """The answer in a sentence or two, how it was measured, further findings, and the figures behind them."""

    answer: str
    method: str
    findings: list[str]
    table: pd.DataFrame
    caption: str
