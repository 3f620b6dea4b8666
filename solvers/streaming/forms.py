"""How a sketch's buffers are sized and compacted."""

from dataclasses import dataclass

from ..chain.method import Chain
from ..compactors.discrepancy import Discrepancy
from ..signs.greedy import Greedy

KEPT = 4  # A compaction keeps this many times the size: its error is then small beside the last cut's.
LEAST_KEPT = 256  # Smaller compactions would spend their time on overhead.
FAN_IN = 4  # The chain form compacts a buffer that holds this many compactions' output.
INTAKE = (2**13, 2**15)  # Its first buffer is four times as large, within these bounds, to spread fixed costs.
SHRINK = 2 / 3  # In the randomised form, a buffer's size against the one above it.
DETERMINISTIC_LEVELS = 2  # Top levels of the randomised form that keep full buffers and flip no coin.

FORMS = ("chain", "deterministic", "randomised")


@dataclass(frozen=True)
class Rule:
    """A buffer that reaches `capacity` rows is compacted by `chain`: to `kept` rows, or to half if that is None."""

    capacity: int
    kept: int | None
    chain: Chain


def rule(form: str, chain: Chain, kept: int, buffer: int | None, height: int, levels: int) -> Rule:
    """The rule of the buffer at `height`, among so many levels. `buffer` overrides the usual capacity."""
    if form == "chain":
        intake = buffer or max(FAN_IN * kept, sorted((FAN_IN**2 * kept, *INTAKE))[1])
        return Rule(min(FAN_IN * kept, intake) if height else intake, kept, chain)
    below = max(levels - height - DETERMINISTIC_LEVELS, 0) if form == "randomised" else 0
    halving = Chain(schedule=(Discrepancy(Greedy(), coin=below > 0),))
    return Rule(max(2 * int((buffer // 2 if buffer else kept) * SHRINK**below), 2), None, halving)


def kept_rows(size: int) -> int:
    return max(KEPT * size, LEAST_KEPT)
