"""What each level of effort spends."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Effort:
    pool: int  # Candidates for each place in the coreset.
    block: int  # Candidates whose Gram matrix is held at once while swapping.
    passes: int  # Annealed swap passes over the members.
    rounds: int = 1  # Times that the blocks are redrawn and swapped through.
    exchanges: int = 0  # Times that reweighting replaces the rows for which it has no use.
    cell: int  # Most rows chosen at once; larger coresets are put together from cells.
    witnesses: int  # Rows for each place in the coreset that stand in for a kernel's true total.
    stratified: bool = True  # Whether witnesses are spread along a kd order, or drawn at random.
    survey: int  # Rows on which all of a finite phi is totalled. Beyond twice this, a cheap part is totalled on all.


# For chains whose rows keep the weights of sampling: swaps are all that can lower the error.
EFFORTS = {
    "low": Effort(pool=3, block=512, passes=0, cell=512, witnesses=40, stratified=False, survey=2**15),
    "normal": Effort(pool=12, block=2048, passes=60, cell=1024, witnesses=128, survey=2**17),
    "high": Effort(pool=64, block=4096, passes=3000, rounds=3, cell=2048, witnesses=4096, survey=2**21),
}
# For chains that reweight: an exchange gains more than a swap pass does, in the same time, so low effort has none.
REWEIGHTING_EFFORTS = {
    "low": replace(EFFORTS["low"], rounds=0, exchanges=1, witnesses=64),
    "normal": replace(EFFORTS["normal"], pool=8, block=256, passes=20, exchanges=3, witnesses=512),
    "high": replace(EFFORTS["high"], pool=32, block=2048, passes=200, rounds=1, exchanges=10),
}
