"""Where the passes over the files run: in this process, or on a Dask cluster. Both show progress on a terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from tqdm import tqdm

from halver.harness.files.allocator import reusing_memory
from halver.harness.files.layout import Part

CONNECT_SECONDS = 10
"""A scheduler that is up answers at once, and its workers join within seconds."""


class Runner(Protocol):
    def map(self, function: Callable[[Part], Any], parts: Sequence[Part], *, doing: str) -> list[Any]:
        """One pass: the function's result for each part, in order."""


class Local:
    """Reads the parts one after another."""

    def map(self, function: Callable[[Part], Any], parts: Sequence[Part], *, doing: str) -> list[Any]:
        with self.watching(parts, doing=doing) as watched:
            return [function(part) for part in watched]

    @contextmanager
    def watching(self, parts: Sequence[Part], *, doing: str) -> Iterator[list[Part]]:
        """The same parts, moving a progress bar as they are read."""
        counts = [part.source.rows for part in parts]
        total = None if None in counts else sum(filter(None, counts))
        with tqdm(desc=doing, total=total, unit=" rows", unit_scale=True, leave=False, disable=None) as bar:
            yield [replace(part, progress=bar.update) for part in parts]


class Cluster:
    """Gives each part to a worker, which reads it from the same path."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, function: Callable[[Part], Any], parts: Sequence[Part], *, doing: str) -> list[Any]:
        return self.client.gather(self._run(function, parts, doing))

    def merged(self, function: Callable[[Part], Any], parts: Sequence[Part], combine: Callable, *, doing: str) -> Any:
        """The parts' results, combined in a tree on the workers."""
        from dask import delayed

        from halver.harness.scaleout import fold

        return self.client.compute(fold(combine, [*map(delayed, self._run(function, parts, doing))])).result()

    def _run(self, function: Callable[[Part], Any], parts: Sequence[Part], doing: str) -> list[Any]:
        from distributed import as_completed

        futures = self.client.map(partial(_task, function), list(parts), pure=False)
        done = as_completed(futures, loop=self.client.loop)
        for future in tqdm(done, desc=doing, total=len(futures), unit=" parts", leave=False, disable=None):
            if future.status == "error":
                future.result()
        return futures


@reusing_memory()
def _task(function: Callable[[Part], Any], part: Part) -> Any:
    return function(part)


@contextmanager
def connect(address: str | None) -> Iterator[Local | Cluster]:
    """The cluster whose scheduler is at this address, or this process if there is none."""
    if address is None:
        yield Local()
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ValueError("--scheduler needs Dask: pip install 'halver[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise ValueError(f"the Dask scheduler at {address} has no workers") from None
        try:
            yield Cluster(client)
        except KilledWorker as error:
            raise ValueError(f"a task kept killing its worker, perhaps for lack of memory: {error}") from error
