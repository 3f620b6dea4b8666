"""The `halver` command. Each sub-command is imported only when it is run, so that `--help` is instant."""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version

# Sub-command -> (module with `main(argv) -> int`, one line of help).
COMMANDS = {
    "compress": ("halver.harness.commands.compress", "write a small weighted subset of a CSV, Parquet or NPY file"),
    "sweep": ("halver.harness.sweep", "run an experiment, log it to MLflow and draw its figures"),
    "figures": ("halver.harness.figures.command", "redraw an experiment's figures from its stored table"),
    "rerun": ("halver.harness.rerun", "repeat a logged run and say whether its coreset is identical"),
    "ui": ("halver.harness.ui", "serve the MLflow interface on this machine"),
    "bench": ("halver.harness.bench.command", "time halver beside its peers"),
}
INTERRUPTED = 130  # The shell's convention: 128 + SIGINT.


def main(argv: list[str] | None = None) -> int:
    """Run one sub-command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="halver",
        description="Coresets by discrepancy and sensitivity. `halver COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action="version", version=f"halver {version('halver')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    module, _ = COMMANDS[parser.parse_args(argv[:1]).command]
    try:
        return import_module(module).main(argv[1:])
    except KeyboardInterrupt:
        print("halver: interrupted", file=sys.stderr)
        return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
