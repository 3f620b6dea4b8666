"""Where the passes over a table's parts run: in this process, or on a Dask cluster. Both show their progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from halver.harness.cluster.connection import connect
from halver.harness.cluster.sketching import tree_sum
from halver.harness.files.encoding.table import Part


class LocalPasses:
    """Reads the parts one after another."""

    def map(self, function: Callable[[Part], Any], parts: Sequence[Part], *, doing: str) -> list[Any]:
        """One pass: the function's result for each part, in order."""
        with self.watching(parts, doing=doing) as watched:
            return [function(part) for part in watched]

    @contextmanager
    def watching(self, parts: Sequence[Part], *, doing: str) -> Iterator[list[Part]]:
        """The same parts, moving a progress bar as they are read."""
        counts = [part.source.rows for part in parts]
        total = None if None in counts else sum(filter(None, counts))
        with tqdm(desc=doing, total=total, unit=" rows", unit_scale=True, leave=False, disable=None) as bar:
            yield [replace(part, progress=bar.update) for part in parts]


@dataclass(frozen=True)
class ClusterPasses:
    """Gives each part to a worker, which reads it from the same path."""

    client: Any

    def map(self, function: Callable[[Part], Any], parts: Sequence[Part], *, doing: str) -> list[Any]:
        return self.client.gather(self._run(function, parts, doing))

    def sum(self, function: Callable[[Part], Any], parts: Sequence[Part], *, doing: str) -> Any:
        """The parts' results, added on the workers."""
        return self.client.compute(tree_sum(self._run(function, parts, doing))).result()

    def _run(self, function: Callable[[Part], Any], parts: Sequence[Part], doing: str) -> list[Any]:
        from distributed import as_completed

        futures = self.client.map(function, list(parts), pure=False)
        done = as_completed(futures, loop=self.client.loop)
        for future in tqdm(done, desc=doing, total=len(futures), unit=" parts", leave=False, disable=None):
            if future.status == "error":
                future.result()  # Raises the task's own error, without waiting for the other parts.
        return futures


@contextmanager
def passes_on(address: str | None) -> Iterator[LocalPasses | ClusterPasses]:
    """The cluster whose scheduler is at this address, or this process if there is none."""
    if address is None:
        yield LocalPasses()
        return
    with connect(address) as client:
        from distributed import KilledWorker

        try:
            yield ClusterPasses(client)
        except KilledWorker as error:
            raise ValueError(f"a task kept killing its worker, perhaps for lack of memory: {error}") from error
