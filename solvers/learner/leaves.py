"""Regions of the columns' space over which gradients are balanced."""

import numpy as np

from ..data.rows import Rows
from ..numerics.arrays import Array, jit

TREES = 40
WHOLE = 4  # Further trees of one leaf, which stress the totals over all rows.
ROWS_A_LEAF = 12  # In the largest tree, of the coreset's rows.
MOST_LEAVES = 256
LEAST_LEAF_ROWS = 10  # Of the rows to which a tree is fitted.
COLUMN_SHARE, MOST_COLUMNS = 0.3, 16  # The columns that a split tries, so that the trees differ.
LARGEST = 1e30  # Trees work in float32.


class Leaves:
    """The leaves of random trees, coarse to fine, that imitate a teacher. Any teacher has them, tree or not."""

    def __init__(self, sample: Rows, scores: Array, size: int, rng: np.random.Generator) -> None:
        """`scores` are the teacher's on the `sample`, and `size` is that of the coreset."""
        from sklearn.tree import DecisionTreeRegressor

        X, columns = _single(sample), int(np.clip(COLUMN_SHARE * sample.width, 1, MOST_COLUMNS))
        self._trees = []
        for leaves in np.geomspace(2, np.clip(size // ROWS_A_LEAF, 2, MOST_LEAVES), TREES).astype(int):
            tree = DecisionTreeRegressor(
                max_leaf_nodes=leaves,
                max_features=columns,
                min_samples_leaf=LEAST_LEAF_ROWS,
                random_state=rng.integers(2**31),
            )
            half = rng.permutation(len(X))[: (len(X) + 1) // 2]
            self._trees.append(tree.fit(X[half], scores[half]).tree_)
        counts = [tree.node_count for tree in self._trees] + [1] * WHOLE
        self._starts, self.count = np.cumsum([0, *counts[:-1]]), sum(counts)

    def of(self, rows: Rows) -> Array:
        """Each row's leaf in each tree, as numbers below `count`."""
        X, leaves = _single(rows), np.tile(self._starts.astype(np.int32), (len(rows), 1))
        for column, tree in enumerate(self._trees):
            leaves[:, column] += tree.apply(X)
        return leaves


def _single(rows: Rows) -> Array:
    return rows.X.clip(-LARGEST, LARGEST).astype(np.float32)


@jit
def leaf_totals(leaves: Array, amounts: Array, count: int) -> Array:
    """The sum of the rows of `amounts` in each leaf."""
    totals = np.zeros((count, amounts.shape[1]))
    for i in range(len(leaves)):
        for leaf in leaves[i]:
            for k in range(amounts.shape[1]):
                totals[leaf, k] += amounts[i, k]
    return totals


@jit
def leaf_dots(leaves: Array, amounts: Array, totals: Array) -> Array:
    """The inner product of each row of `amounts` with the totals of its leaves."""
    dots = np.zeros(len(leaves))
    for i in range(len(leaves)):
        for leaf in leaves[i]:
            for k in range(amounts.shape[1]):
                dots[i] += totals[leaf, k] * amounts[i, k]
    return dots


@jit
def shared_leaves(first: Array, second: Array, scales: Array) -> Array:
    """For each pair of rows, the sum of `scales` over the leaves that they share."""
    shared, across = np.zeros((len(first), len(second)), np.float32), np.ascontiguousarray(second.T)
    for i in range(len(first)):
        for tree in range(first.shape[1]):
            leaf, scale = first[i, tree], np.float32(scales[first[i, tree]])
            for j in range(len(second)):
                shared[i, j] += scale if across[tree, j] == leaf else np.float32(0)
    return shared


@jit
def one_of_each_pair(leaves: Array, amounts: Array, totals: Array, scales: Array) -> Array:
    """The greedy rule: of rows (0, 1), (2, 3) and so on, the one that points more against the running `totals`."""
    chosen = np.empty(len(leaves) // 2, np.intp)
    for pair in range(len(chosen)):
        difference = 0.0
        for i, sign in ((2 * pair, 1), (2 * pair + 1, -1)):
            for leaf in leaves[i]:
                for k in range(amounts.shape[1]):
                    difference += sign * scales[leaf] * totals[leaf, k] * amounts[i, k]
        chosen[pair] = kept = 2 * pair + (difference > 0)
        for leaf in leaves[kept]:
            for k in range(amounts.shape[1]):
                totals[leaf, k] += amounts[kept, k]
    return chosen
