"""Training for a kernel. The model is the mean embedding m, and a row's loss is |k(x, .) - m|^2."""

import numpy as np

from halver.harness.protocols import Metrics, Problem, Scorer, Summary
from halver.solvers import Kernel

SAMPLE_ROWS = 1000  # Mean losses cost rows x size kernel values, and need only be right to a percent or two.


def density_scorer(problem: Problem, kernel: Kernel) -> Scorer:
    """The objective exceeds its minimum by exactly MMD^2. The minimum, which divides it, is estimated on a sample."""
    search = problem.adversary(None)
    train, test = problem.X[:SAMPLE_ROWS], problem.X_test[:SAMPLE_ROWS]
    gram = kernel.gram(train, train)
    optimum = gram.diagonal().mean() - gram.mean()
    test_norms = kernel.gram(test, test).diagonal() if len(test) else None

    def embedding(summary: Summary, points: np.ndarray) -> np.ndarray:
        blocks = np.array_split(points, range(SAMPLE_ROWS, len(points), SAMPLE_ROWS))
        return np.concatenate([summary.weights @ kernel.gram(summary.X, block) for block in blocks]) / len(problem.X)

    def score(summary: Summary, seed: int) -> Metrics:
        metrics: dict[str, float] = {}
        if (mmd := search(summary).upper_bound) is not None and optimum > 0:
            metrics |= {"excess_loss": mmd**2 / optimum, "model_distance": mmd / np.sqrt(gram.mean())}
        if test_norms is not None:
            norm = summary.weights @ embedding(summary, summary.X) / len(problem.X)
            metrics["test_loss"] = np.mean(test_norms - 2 * embedding(summary, test)) + norm
        return metrics

    return score
