"""What each level of effort spends."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    pool: int  # Candidates for each place in the coreset.
    block: int  # Candidates whose Gram matrix is held at once while swapping.
    passes: int  # Annealed swap passes over the members.
    rounds: int  # Times that the blocks are redrawn and swapped through.
    witnesses: int  # Rows for each place in the coreset that stand in for a kernel's true total.
    exchanges: int  # Times that reweighting replaces the rows for which it has no use.


EFFORTS = {
    "low": Effort(pool=4, block=512, passes=0, rounds=1, witnesses=64, exchanges=0),
    "normal": Effort(pool=16, block=2048, passes=60, rounds=1, witnesses=512, exchanges=1),
    "high": Effort(pool=64, block=4096, passes=2000, rounds=2, witnesses=4096, exchanges=3),
}
