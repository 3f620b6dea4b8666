"""What each level of effort spends."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Effort:
    pool: int  # Candidates for each place in the coreset.
    block: int  # Candidates whose Gram matrix is held at once while swapping.
    passes: int  # Annealed swap passes over the members.
    rounds: int = 1  # Times that the blocks are redrawn and swapped through.
    exchanges: int = 0  # Working sets through which reweighting goes.
    newcomers: float = 0  # Candidates in a working set, for each member.
    pivots: float = 0  # Additions and drops in a working set, for each candidate.
    noise: float = 1.5  # The spread of the logarithm of a random factor on the cost of each drop.
    feedbacks: int = 0  # Times that the adversary's worst queries are added to phi.
    steps: int = 0  # Of the reweighting that joins a large coreset's cells.
    least_pool: int = 256  # Even the smallest coreset chooses among this many rows.
    cell: int  # Most rows chosen at once; larger coresets are put together from cells.
    whole: float = 1  # Up to this many cells' worth of rows are still chosen at once.
    witnesses: int  # Rows for each place in the coreset that stand in for a kernel's true total.
    stratified: bool = True  # Whether witnesses are spread along a kd order, or drawn at random.
    survey: int  # Rows on which all of a finite phi is totalled. Beyond twice this, a cheap part is totalled on all.


# For chains whose rows keep the weights of sampling: swaps are all that can lower the error.
EFFORTS = {
    "low": Effort(pool=3, block=512, passes=0, cell=512, witnesses=40, stratified=False, survey=2**15),
    "normal": Effort(pool=12, block=2048, passes=60, cell=1024, witnesses=128, survey=2**17),
    "high": Effort(pool=64, block=4096, passes=3000, rounds=3, cell=2048, witnesses=4096, survey=2**21),
}
# For chains that reweight: an exchange gains far more than a swap does, so they leave swaps to high effort.
REWEIGHTING_EFFORTS = {
    "low": replace(
        EFFORTS["low"], rounds=0, exchanges=2, newcomers=0.2, pivots=0.25, steps=10, witnesses=64, cell=256, whole=3
    ),
    "normal": replace(
        EFFORTS["normal"],
        pool=8,
        least_pool=2048,
        rounds=0,
        exchanges=4,
        newcomers=0.25,
        pivots=1.0,
        feedbacks=3,
        steps=40,
        witnesses=512,
        cell=512,
        whole=1.5,
    ),
    "high": replace(
        EFFORTS["high"],
        pool=32,
        least_pool=2**15,
        block=512,
        passes=20,
        rounds=1,
        exchanges=128,
        newcomers=0.5,
        pivots=6,
        noise=4,
        feedbacks=10,
        steps=200,
    ),
}
