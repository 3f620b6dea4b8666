"""Runs on a Dask cluster. Each Dask thread drives a worker process, so limits and crashes behave as they do locally."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from halver import harness, solvers
from halver.harness.cluster.connection import connect
from halver.harness.config.run import Run, digest
from halver.harness.data.split import Split
from halver.harness.errors import ConfigError
from halver.harness.running.outcome import Outcome
from halver.harness.running.runners import Lane, Local
from halver.harness.running.worker import Worker

ATTEMPTS = 2  # A lost Dask worker cancels the runs whose data it held, through no fault of theirs.

_workers: dict[tuple[str, int], Worker] = {}  # On a Dask worker: (sweep, lane) -> its process.


def _execute(lane: tuple[str, int], run: Run, data: Split, time_limit: float) -> Outcome:
    return _workers.setdefault(lane, Worker())(run, data, time_limit)


def _installed_code() -> str:
    files = [file for package in (harness, solvers) for file in Path(package.__path__[0]).rglob("*.py")]
    return digest(sorted(file.read_text(encoding="utf-8") for file in files))


def _close(sweep: str) -> None:
    for lane in [lane for lane in _workers if lane[0] == sweep]:
        _workers.pop(lane).close()


@dataclass(frozen=True, kw_only=True)
class Dask(Local):
    """The cluster at `address`, or without one a new cluster of `workers` processes on loopback."""

    address: str | None = None

    @contextmanager
    def lanes(self, threads: int) -> Iterator[list[Lane]]:
        with ExitStack() as stack:
            try:
                client = stack.enter_context(connect(self.address or None, workers=self.count(threads)))
                versions = set(client.run(_installed_code).values())
            except (ValueError, ImportError) as error:
                raise ConfigError(f"runner=dask: {error}") from error
            if versions != {_installed_code()}:
                raise ConfigError("the Dask workers have different halver code from this process")
            sweep, submitter = uuid4().hex, _Submitter(client)
            stack.callback(client.run, _close, sweep)
            hosts = [host for host, count in client.nthreads().items() for _ in range(max(1, count // threads))]
            yield [partial(submitter, host, (sweep, number)) for number, host in enumerate(hosts[: self.workers])]


class _Submitter:
    """Sends runs to the cluster. A data set is sent once, and again only if the workers that held it were lost."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: dict[str, Any] = {}
        self._lock = threading.Lock()

    def __call__(self, host: str, lane: tuple[str, int], run: Run, data: Split, time_limit: float) -> Outcome:
        place = {"workers": [host], "allow_other_workers": True, "pure": False}
        for _ in range(ATTEMPTS):
            try:
                return self._client.submit(_execute, lane, run, self._send(data), time_limit, **place).result()
            except Exception as error:
                reason = f"the Dask cluster lost the run: {type(error).__name__}: {error}"
        return Outcome("crashed", reason)

    def _send(self, data: Split) -> Any:
        with self._lock:
            if data.fingerprint not in self._sent or self._sent[data.fingerprint].status != "finished":
                self._sent[data.fingerprint] = self._client.scatter(data, hash=False, direct=False)
            return self._sent[data.fingerprint]
