"""What each level of effort spends."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    pool: int  # Candidates for each place in the coreset.
    block: int  # Candidates whose Gram matrix is held at once while swapping.
    passes: int  # Annealed swap passes over the members.
    rounds: int  # Times that the blocks are redrawn and swapped through.
    witnesses: int  # Rows for each place in the coreset that stand in for a kernel's true total.
    exchanges: int = 0  # Times that reweighting replaces the rows for which it has no use.


# For chains whose rows keep the weights of sampling: swaps are all that can lower the error.
EFFORTS = {
    "low": Effort(pool=3, block=512, passes=0, rounds=1, witnesses=48),
    "normal": Effort(pool=12, block=2048, passes=60, rounds=1, witnesses=128),
    "high": Effort(pool=64, block=4096, passes=3000, rounds=3, witnesses=4096),
}
# For chains that reweight: an exchange gains more than a swap pass does, in the same time.
REWEIGHTING_EFFORTS = {
    "low": Effort(pool=4, block=256, passes=0, rounds=1, witnesses=64, exchanges=1),
    "normal": Effort(pool=8, block=256, passes=20, rounds=1, witnesses=512, exchanges=3),
    "high": Effort(pool=32, block=2048, passes=200, rounds=1, witnesses=4096, exchanges=10),
}
