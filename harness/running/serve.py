"""The worker process: it reads runs from standard input, and writes their outcomes to standard output.

Its arguments are the folders from which its parent imports.
"""

import os
import pickle
import queue
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from halver.harness.running.imports import ImportWatch


def serve() -> None:
    requests: queue.Queue[Any] = queue.Queue()
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a solver prints must not land among the outcomes.

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(0)  # The parent is gone, so nobody wants the run in progress.

    watch = ImportWatch()  # Before the imports below, which it must see.
    from halver.harness.config.library import allow_imports_from
    from halver.harness.running.execute import Executor, entry_points

    allow_imports_from([str(Path.cwd()), *sys.argv[1:]])
    threading.Thread(target=listen, daemon=True).start()
    execute, data = Executor(), None
    while True:
        run, sent, time_limit = requests.get()
        data = sent or data
        assert data is not None
        outcome = execute(run, data, time_limit)
        pickle.dump(replace(outcome, loaded=watch.loaded(entry_points(run))), outgoing)
        outgoing.flush()


if __name__ == "__main__":
    serve()
