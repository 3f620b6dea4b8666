"""Run a chain on a whole problem: with every class kept, and cell by cell if the size is large."""

from collections import deque

import numpy as np

from . import classes
from .arrays import Array
from .cells import split
from .chain import Chain
from .compactors.sensitivity import Sensitivity
from .parallel import each
from .problem import Pool, Problem
from .sampling import inclusion

MANY_CELLS = 8  # Past this many, each cell is so compact that halving its quota costs little accuracy.

Choice = tuple[Array, Array]  # Positions in the problem's rows, and weights.


def select(problem: Problem, chain: Chain, size: int, *, final: bool) -> Choice:
    """`final` says that the rows will be used as they are, and not compressed further."""
    rows = problem.rows
    if len(rows) <= size:
        return np.arange(len(rows)), rows.weights.copy()
    choices = [_among(problem, rows.weights, chain, size)]
    for listed in problem.embedding.shortlists(rows, size) if final and chain.aims else ():
        groups = rows.y if rows.classes else np.zeros(len(rows), np.int8)  # Each class keeps its weight.
        scale = np.bincount(groups, rows.weights)[groups] / np.bincount(groups, rows.weights * listed)[groups]
        choices.append(_among(problem, rows.weights * listed * scale, chain, size))
    if len(choices) > 1:
        if chain.reweight:  # Unequal weights are welcome, so a plain leverage sample competes too.
            choices.append(_among(problem, rows.weights, Chain(opening=Sensitivity("leverage")), size))
        return choices[np.argmin(list(each(lambda choice: problem.embedding.regret(rows.take(*choice)), choices)))]
    return choices[0]


def _among(problem: Problem, offered: Array, chain: Chain, size: int) -> Choice:
    """Choose among the rows as `offered` weights them, aiming at the problem's true total."""
    rows, importance = problem.rows, chain.importance(problem)
    total = rows.weights.sum()
    equal = importance is None and not chain.reweight and rows.weights.min() == rows.weights.max()

    def chances(count: int) -> Array:
        return inclusion(offered * (1 if importance is None else importance), count, overwrite=True)

    parts: list[Choice] = []
    left = size
    if rows.classes:
        index, weights = classes.reserved(rows, chances(size), size, problem.rng, equal=equal)
        if len(index):
            parts, left, offered = [(index, weights)], size - len(index), offered.copy()
            offered[index] = 0
            offered *= max(total - weights.sum(), 1e-12 * total) / offered.sum()
            problem = problem.after(index, weights)

    def solve(part: Problem, weights: Array, quota: int) -> Choice:
        index = np.flatnonzero(weights)
        pool = Pool(index, weights if len(index) == len(weights) else weights[index], np.broadcast_to(1.0, len(index)))
        if len(pool) > quota:
            [pool] = deque(chain.steps(part, pool, quota), maxlen=1)
        return pool.index, pool.weights

    usual = problem.effort.cell // (2 if left > MANY_CELLS * problem.effort.cell else 1)
    if chain.balances and left > problem.embedding.cell(usual):
        cells = split(rows, chances(left), problem.embedding.cell(usual))
        rngs = problem.rng.spawn(len(cells))

        def solve_cell(number: int) -> Choice:
            cell, quota = cells[number]
            index, weights = solve(problem.within(cell, rngs[number]), offered[cell], quota)
            return cell[index], weights

        parts += each(solve_cell, range(len(cells)))
    elif left:
        parts.append(solve(problem, offered, left))
    index, weights = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    return index, np.full(size, total / size) if equal else weights * (total / weights.sum())
