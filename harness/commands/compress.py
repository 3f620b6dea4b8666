"""`halver compress`: its options. The work is imported only once they are known to be good."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from halver.harness.errors import without_passwords
from halver.harness.files.encoding.roles import MAX_LEVELS

LOSSES = {
    "logistic": ("Logistic", ("l2",)),
    "sigmoid": ("Sigmoid", ("l2",)),
    "hinge": ("Hinge", ("l2",)),
    "least-squares": ("LeastSquares", ()),
    "poisson": ("Poisson", ("l2",)),
    "gamma": ("Gamma", ("l2",)),
    "tweedie": ("Tweedie", ("power", "l2")),
    "huber": ("Huber", ("delta", "l2")),
    "quantile": ("Quantile", ("level", "l2")),
    "trees": ("Learner", ("predict",)),
    "covariance": ("Covariance", ()),
    "kmeans": ("KMeans", ("k",)),
    "gaussian-kernel": ("GaussianKernel", ("bandwidth",)),
    "laplace-kernel": ("LaplaceKernel", ("bandwidth",)),
}
"""Name -> its class in `halver.solvers`, and the options that set its parameters."""

REQUIRED = {"k": "the number of centres", "power": "the power of the mean to which the variance is proportional"}

BAD_INPUT = 2


def main(argv: list[str]) -> int:
    """Compress the files that `argv` names, and return the exit status."""
    parser = _parser()
    options = parser.parse_intermixed_args(argv)
    own = LOSSES[options.loss][1]
    for parameter in sorted({name for _, names in LOSSES.values() for name in names}):
        given = getattr(options, parameter) is not None
        if given and parameter not in own:
            parser.error(f"--{parameter} does not apply to --loss {options.loss}")
        if not given and parameter in own and parameter in REQUIRED:
            parser.error(f"--loss {options.loss} needs {REQUIRED[parameter]}, --{parameter}")

    from halver.harness.compressing.run import run

    try:
        run(options, *LOSSES[options.loss])
    except (ValueError, OSError) as error:
        print(f"halver compress: {without_passwords(error)}", file=sys.stderr)
        return BAD_INPUT
    return 0


def _at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return integer


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="halver compress",
        usage="%(prog)s FILE... --loss LOSS [--target COLUMN] --size ROWS -o OUT [options]",
        description="Choose a few weighted rows that stand in for a whole table, and write them as they were.",
        epilog="A COLUMN is a name, 'first' or 'last'. A file with no header has the columns column1, column2 and so "
        "on. COLUMNS are parted by commas.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, LIBSVM, NPY, Parquet or a folder of Parquet; - is standard input",
    )
    add("-o", "--output", required=True, type=Path, metavar="OUT", help=".csv, .tsv, .csv.gz, .tsv.gz, .parquet, or -")
    add("--size", required=True, type=_at_least(1), metavar="ROWS", help="how many rows to keep")
    add("--report", type=Path, metavar="FILE.json", help="also write the closing report as JSON")

    add = parser.add_argument_group("what the rows must preserve").add_argument
    add(
        "--loss",
        required=True,
        type=lambda name: name.replace("_", "-"),
        choices=LOSSES,
        metavar="LOSS",
        help=", ".join(LOSSES),
    )
    add("--l2", type=float, help="a linear model's penalty l2/2 |w|^2 on the summed loss (default: 1)")
    add("--power", type=float, help="of tweedie: 1 is poisson, 2 is gamma, and between them the target may be 0")
    add("--delta", type=float, help="the residual at which huber turns from squared to linear (default: 1)")
    add("--level", type=float, help="of quantile, between 0 and 1 (default: 0.5)")
    add(
        "--predict",
        choices=["classes", "numbers"],
        help="what the target of trees holds (default: classes if it is text or a few whole numbers)",
    )
    add("--k", type=_at_least(1), help="number of k-means centres")
    add("--bandwidth", type=float, help="of a kernel (default: by the median distance between rows)")
    add("--standardize", action="store_true", help="for models that will be given numeric columns of unit variance")

    add = parser.add_argument_group("columns").add_argument
    many: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMNS"}
    add("--target", metavar="COLUMN", help="what the model predicts")
    add("--positive", metavar="CLASS", help="tell this class from all the others, not each class from each")
    add("--features", **many, help="use only these (default: all that are usable)")
    add("--ignore", **many, help="carry these along without using them")
    add("--text", **many, help="read these as levels whatever they hold, empty values too")
    add(
        "--weights",
        metavar="COLUMN",
        help="the input rows' own weights, such as the exposure of a target that is a rate",
    )
    add("--weight-name", default="weight", metavar="NAME", help="of the new column (default: %(default)s)")
    add(
        "--max-levels",
        type=_at_least(2),
        metavar="N",
        help=f"text with more is not used (default: {MAX_LEVELS}, or ROWS for a linear model if the levels recur)",
    )
    add(
        "--drop-missing",
        action="store_true",
        help="drop and count rows with missing values (default: refuse them; trees take missing features)",
    )

    add = parser.add_argument_group("form of a text file (found from the file unless given)").add_argument
    add("--delimiter", type=lambda text: "\t" if text in ("tab", "\\t") else text, metavar="CHARACTER", help="or 'tab'")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip", type=_at_least(0), metavar="LINES", help="lines above the table")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", default="utf-8", help="never guessed (default: %(default)s)")

    add = parser.add_argument_group("solver").add_argument
    add(
        "--method",
        choices=["hybrid", "discrepancy", "sensitivity", "uniform"],
        default="hybrid",
        help="discrepancy gives equal weights (default: %(default)s)",
    )
    add(
        "--effort",
        choices=["low", "normal", "high"],
        default="normal",
        help="time against error (default: %(default)s)",
    )
    add("--seed", type=_at_least(0), default=0, help="the same seed gives the same rows (default: %(default)s)")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster whose workers see the files at the same paths")
    return parser
