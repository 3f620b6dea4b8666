"""Hand runs to lanes so that each lane stays on one problem, whose reference fits it then computes only once."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from halver.harness.config.run import Run
from halver.harness.data.split import Split
from halver.harness.running.outcome import Outcome
from halver.harness.running.runners import Lane

WAKE_SECONDS = 0.2  # Once Polars is loaded, as MLflow loads it, Ctrl-C no longer interrupts a wait.


def dispatch(
    runs: list[Run], data: Mapping[str, Split], lanes: list[Lane], *, time_limit: float
) -> Iterator[tuple[Run, Outcome]]:
    """Yield outcomes as they come. A lane rests while the caller stores its outcome, to leave timings their cores."""
    waiting: dict[str, deque[Run]] = {}
    for run in runs:
        waiting.setdefault(run.problem_identity, deque()).append(run)
    untouched = deque(waiting)
    active: dict[Future[Outcome], tuple[Lane, Run]] = {}
    pool = ThreadPoolExecutor(len(lanes))

    def feed(lane: Lane, problem: str | None) -> None:
        """Give the lane more of its problem, or else one that no lane has begun, or else the longest queue's."""
        if problem is None or not waiting[problem]:
            problem = untouched.popleft() if untouched else max(waiting, key=lambda each: len(waiting[each]))
        if waiting[problem]:
            run = waiting[problem].popleft()
            active[pool.submit(lane, run, data[run.problem_identity], time_limit)] = lane, run

    try:
        for lane in lanes:
            feed(lane, None)
        while active:
            for future in wait(active, WAKE_SECONDS, return_when=FIRST_COMPLETED).done:
                lane, run = active.pop(future)
                yield run, future.result()
                feed(lane, run.problem_identity)
    finally:
        pool.shutdown(wait=False)  # Closing the lanes ends the runs in progress.
