"""How the harness's commands refuse bad input."""

import sys
from collections.abc import Callable
from functools import wraps

from halver.harness.config.run import ConfigError
from halver.harness.passwords import without_passwords

REFUSED = 2  # As argparse does.


def refusing(main: Callable[[list[str]], int]) -> Callable[[list[str]], int]:
    """Turn a bad config, or a folder that cannot be written, into one message and an exit status."""

    @wraps(main)
    def guarded(argv: list[str]) -> int:
        try:
            return main(argv)
        except (ConfigError, OSError) as error:
            print(f"halver: {without_passwords(error)}", file=sys.stderr)
            return REFUSED

    return guarded
