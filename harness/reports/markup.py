"""Text and tables in Markdown and LaTeX. Whatever a user has named stays text."""

import re

import pandas as pd

# pandas leaves these alone. LaTeX prints the first three as other signs, and may read the others as part of `\\`.
LATEX_ESCAPES = str.maketrans(
    {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)
LATEX_FLOAT = r"""\begin{table*}
\centering
\caption{%s}
\begin{adjustbox}{max width=\textwidth}
%s\end{adjustbox}
\end{table*}
"""


def plain(text: object) -> str:
    """Text that Markdown shows as it is. Brackets matter only in a link, and underscores at a word's edge."""
    return re.sub(r"([\\`*<>|$]|(?<=\])\(|\b_|_\b)", r"\\\1", str(text).replace("\n", " "))


def markdown(table: pd.DataFrame) -> str:
    lines = [table.columns, ["---"] * table.shape[1], *_as_text(table).to_numpy()]
    return "".join(f"| {' | '.join(map(plain, line))} |\n" for line in lines)


def latex(table: pd.DataFrame, caption: str) -> str:
    """A `table*` that needs the booktabs and adjustbox packages. The caption is LaTeX."""
    style = _as_text(table).style.hide(axis="index")
    style.format(_escaped, escape="latex").format_index(_escaped, axis="columns", escape="latex")
    return LATEX_FLOAT % (caption, style.to_latex(column_format="l" * table.shape[1], hrules=True))


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).fillna("").map(str)


def _escaped(text: object) -> str:
    return str(text).replace("\n", " ").translate(LATEX_ESCAPES)
