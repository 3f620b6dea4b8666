import pandas as pd

from halver.harness.reports.markup import latex, markdown

TABLE = pd.DataFrame({"a|b_c": [r"50% of $x_1$ & \input <b>", "[1pt]*#{}~^\n\n", None]})


def test_text_in_markdown_stays_text():
    lines = [r"| a\|b_c |", "| --- |", r"| 50% of \$x_1\$ & \\input \<b\> |", r"| [1pt]\*#{}~^   |", "|  |"]
    assert markdown(TABLE).splitlines() == lines


def test_text_in_latex_stays_text():
    assert latex(TABLE, "Errors in %.").splitlines()[2:-4] == [
        r"\caption{Errors in \%.}",
        r"\begin{adjustbox}{max width=\textwidth}",
        r"\begin{tabular}{l}",
        r"\toprule",
        r"a\textbar{}b\_c \\",
        r"\midrule",
        r"50\% of \$x\_1\$ \& \textbackslash{}input \textless{}b\textgreater{} \\",
        r"{[}1pt{]}{*}\#\{\}\textasciitilde{}\textasciicircum{}   \\",
        r" \\",
    ]
