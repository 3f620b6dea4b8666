"""What a worker sends back from a run."""

from dataclasses import dataclass, field
from typing import Literal

from halver.harness.protocols import Metrics, Summary
from halver.harness.running.installed import Loaded

Status = Literal["ok", "skipped", "failed", "timeout", "crashed"]
FAILURES = ("failed", "timeout", "crashed")


@dataclass(frozen=True)
class Outcome:
    """How a run ended. Only an "ok" run has a summary; every other has a reason."""

    status: Status
    reason: str = ""
    metrics: Metrics = field(default_factory=dict)
    summary: Summary | None = None
    loaded: Loaded = field(default_factory=dict)
