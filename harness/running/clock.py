"""A worker's time limit, which does not count Numba's compilation."""

import faulthandler
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

NO_LIMIT = 365 * 24 * 3600  # Stands for `time_limit=inf`, which the watchdog cannot take.


class Clock(event.Listener):
    """Ends the process at a deadline, which restarts whenever Numba has compiled or loaded a function.

    `faulthandler`'s watchdog is a C thread, so it also fires inside native code that holds the interpreter's lock.
    It prints where the run was, and exits with status 1.
    """

    def __init__(self) -> None:
        self._depth = 0
        self._seconds = 0.0

    @contextmanager
    def limit(self, seconds: float) -> Iterator[None]:
        self._seconds = seconds
        self._restart()
        try:
            with event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            faulthandler.cancel_dump_traceback_later()

    def on_start(self, _: Any) -> None:
        self._depth += 1
        faulthandler.cancel_dump_traceback_later()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self._restart()

    def _restart(self) -> None:
        faulthandler.dump_traceback_later(min(self._seconds, NO_LIMIT), exit=True, file=sys.stderr)
