"""What is measured of every coreset, apart from training."""

from dataclasses import dataclass

import numpy as np

from halver.harness.protocols import Metrics, Problem, Scorer, Summary


def describe(summary: Summary) -> Metrics:
    """The number of rows, the share of them that repeat another, and the spread of their weights.

    `weight_spread` is the coefficient of variation, and `weight_ratio` the largest weight over the mean.
    """
    weights = summary.weights
    rows = summary.X if summary.y is None else np.column_stack([summary.X, summary.y])
    return {
        "kept": len(weights),
        "repeated_share": 1 - len(np.unique(rows, axis=0)) / len(rows),
        "weight_spread": weights.std() / weights.mean(),
        "weight_ratio": weights.max() / weights.mean(),
    }


@dataclass(frozen=True)
class MaxDiscrepancy:
    """The largest error that an adversary finds in the run's query set, and its bound where there is one."""

    def prepare(self, problem: Problem) -> Scorer:
        search = problem.adversary(problem.queries)

        def score(summary: Summary, seed: int) -> Metrics:
            worst = search(summary)
            bound = {} if worst.upper_bound is None else {"upper_bound": worst.upper_bound}
            return {"max_discrepancy": worst.value, **bound}

        return score
