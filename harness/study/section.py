"""One question's answer, and its tables in Markdown and LaTeX."""

import re
from dataclasses import dataclass

import pandas as pd

LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "*": "{*}", "\n": " "}
)


@dataclass(frozen=True)
class Section:
    """The answer in a sentence or two, how it was measured, further findings, and the figures behind them."""

    answer: str
    method: str
    findings: list[str]
    table: pd.DataFrame
    caption: str


def plain(text: object) -> str:
    """Text that Markdown shows as it is. Brackets matter only in a link, and underscores at a word's edge."""
    return re.sub(r"([\\`*<>|$]|(?<=\])\(|\b_|_\b)", r"\\\1", str(text).replace("\n", " "))


def markdown(table: pd.DataFrame) -> str:
    lines = [map(plain, table.columns), ["---"] * table.shape[1], *(map(plain, row) for row in _cells(table))]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex(table: pd.DataFrame, caption: str) -> str:
    """A `table*` that needs the booktabs and adjustbox packages."""
    head, *body = (
        " & ".join(str(cell).translate(LATEX_ESCAPES) for cell in row) + r" \\"
        for row in [table.columns, *_cells(table)]
    )
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{caption.translate(LATEX_ESCAPES)}}}",
        r"\begin{adjustbox}{max width=\textwidth}",
        rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        *(r"\end{tabular}", r"\end{adjustbox}", r"\end{table*}"),
    ]
    return "\n".join(lines) + "\n"


def _cells(table: pd.DataFrame) -> list[list[object]]:
    return table.astype(object).fillna("").to_numpy().tolist()
