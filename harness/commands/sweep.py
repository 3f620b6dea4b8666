"""`halver sweep`: run what is missing of an experiment."""

from halver.harness.commands.options import experiment_of, experiment_parser
from halver.harness.config.shown import TOPICS, info, job
from halver.harness.sweep import sweep


def main(argv: list[str]) -> int:
    parser = experiment_parser("sweep", "Run an experiment, log it to MLflow and draw its figures.")
    add = parser.add_argument
    add("--multirun", "-m", action="store_true", help="changes nothing: lists of values are always crossed")
    add("--cfg", "-c", choices=["job"], help="print the resolved settings and grid, and run nothing")
    add("--resolve", action="store_true", help="changes nothing: what is printed is always resolved")
    add("--info", "-i", nargs="?", const="all", metavar="TOPIC", help=f"print one of {', '.join(TOPICS)}; run nothing")
    arguments = parser.parse_intermixed_args(argv)
    if arguments.info and "=" in arguments.info:  # As in `--info experiment=smoke`.
        arguments.overrides, arguments.info = [arguments.info, *arguments.overrides], "all"
    if arguments.info not in (None, *TOPICS):
        parser.error(f"--info takes one of {', '.join(TOPICS)}, not {arguments.info!r}")
    experiment = experiment_of(parser, arguments)
    if not (arguments.cfg or arguments.info):
        return sweep(experiment)
    print(info(experiment, arguments.info) if arguments.info else job(experiment))
    return 0
