"""Connect to a Dask cluster, or start one on this machine."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

CONNECT_SECONDS = 30
"""For the scheduler to answer, and then for its first worker to join."""

WORKER_SETTINGS = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}
"""With Dask's own threshold, glibc maps and unmaps every temporary array, which doubles the solvers' time."""


@contextmanager
def connect(address: str | None, *, workers: int = 1, threads: int = 1) -> Iterator[Any]:
    """A client of a cluster that has a worker, or else a ValueError that says why there is none.

    With no address, it is a new cluster on loopback, of `workers` processes that run `threads` tasks each.
    """
    try:
        import dask
        from distributed import Client, LocalCluster
    except ImportError:
        raise ValueError("a cluster needs Dask: pip install 'halver[dask]'") from None
    with ExitStack() as stack:
        if address is None:
            stack.enter_context(dask.config.set(WORKER_SETTINGS))
            cluster = LocalCluster(
                n_workers=workers, threads_per_worker=threads, processes=True, host="127.0.0.1", dashboard_address=None
            )
            address = stack.enter_context(cluster).scheduler_address
        try:
            client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise ValueError(f"the Dask scheduler at {address} has no workers") from None
        yield client
