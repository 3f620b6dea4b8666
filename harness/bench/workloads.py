"""The synthetic rows and the losses that the benchmarks share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from halver import solvers
from halver.harness.protocols import Summary
from halver.harness.training.exact import Exact

CLASSES, CLUSTERS, FREEDOM = 5, 8, 6
CHUNK_VALUES = 1 << 20
"""Rows are drawn a few megabytes at a time, so that drawing them needs little more memory than they fill."""

ROW_GROUP_ROWS = 1_000_000


@dataclass(frozen=True)
class Sample:
    """Rows with a target of each kind."""

    X: np.ndarray
    classes: np.ndarray
    label: np.ndarray
    amount: np.ndarray

    @property
    def cost(self) -> np.ndarray:
        """Positive, skewed amounts."""
        return np.exp(self.amount / 4)

    @property
    def count(self) -> np.ndarray:
        return np.random.default_rng(0).poisson(self.cost).astype(float)


@dataclass(frozen=True)
class Workload:
    """A loss, the field of a `Sample` that it predicts, and its options for `halver compress`."""

    loss: solvers.Loss
    target: str | None
    options: str

    def arrays(self, sample: Sample) -> tuple[np.ndarray, np.ndarray | None]:
        return sample.X, None if self.target is None else getattr(sample, self.target)


WORKLOADS = {
    "logistic": Workload(solvers.Logistic(), "label", "--loss logistic"),
    f"{CLASSES}-class": Workload(solvers.Logistic(), "classes", "--loss logistic"),
    "sigmoid": Workload(solvers.Sigmoid(), "label", "--loss sigmoid"),
    "hinge": Workload(solvers.Hinge(), "label", "--loss hinge"),
    "least squares": Workload(solvers.LeastSquares(), "amount", "--loss least-squares"),
    "Poisson": Workload(solvers.Poisson(), "count", "--loss poisson"),
    "gamma": Workload(solvers.Gamma(), "cost", "--loss gamma"),
    "Tweedie": Workload(solvers.Tweedie(1.5), "count", "--loss tweedie --power 1.5"),
    "Huber": Workload(solvers.Huber(), "amount", "--loss huber"),
    "quantile": Workload(solvers.Quantile(0.9), "amount", "--loss quantile --level 0.9"),
    "covariance": Workload(solvers.Covariance(), None, "--loss covariance"),
    "k-means": Workload(solvers.KMeans(k=10), None, "--loss kmeans --k 10"),
    "Gaussian": Workload(solvers.GaussianKernel(), None, "--loss gaussian-kernel"),
    "Laplace": Workload(solvers.LaplaceKernel(), None, "--loss laplace-kernel"),
}


def draw(n: int, d: int, *, seed: int = 0) -> Sample:
    """Unequal clusters of Student's t rows in unequal units. Every seed draws from the same distribution."""
    world = np.random.default_rng(d)
    centres, units = world.normal(size=(CLUSTERS, d)), np.exp(0.5 * world.normal(size=d))
    models, shares = world.normal(size=(d, CLASSES)) / np.sqrt(d), world.dirichlet(np.ones(CLUSTERS))
    rng = np.random.default_rng([seed, d])
    sample = Sample(np.empty((n, d)), np.empty(n, int), np.empty(n, int), np.empty(n))
    step = 1 + CHUNK_VALUES // d
    for start in range(0, n, step):
        count, rows = min(step, n - start), slice(start, start + step)
        X = rng.normal(size=(count, d)) / np.sqrt(rng.chisquare(FREEDOM, (count, 1)) / FREEDOM)
        X += centres[rng.choice(CLUSTERS, count, p=shares)]
        scores = X @ models + rng.gumbel(size=(count, CLASSES))
        sample.X[rows], sample.amount[rows] = X * units, scores[:, 0]
        sample.classes[rows], sample.label[rows] = scores.argmax(axis=1), scores[:, 0] > scores[:, 1]
    return sample


def draw_mixed(n: int, levels: Sequence[int]) -> tuple[pd.DataFrame, np.ndarray]:
    """Five standardised columns, a text column for each count of `levels`, and labels. Levels follow Zipf's law."""
    rng, sample = np.random.default_rng(0), draw(n, 5)
    frame = pd.DataFrame((sample.X - sample.X.mean(axis=0)) / sample.X.std(axis=0)).add_prefix("x")
    scores = frame.to_numpy() @ rng.normal(size=5) / 2 - 1
    for number, count in enumerate(levels):
        shares = 1 / np.arange(1, count + 1)
        codes = rng.choice(count, n, p=shares / shares.sum())
        frame[f"text{number}"] = pd.array([f"level {code}" for code in range(count)], "string").take(codes)
        scores += rng.normal(size=count)[codes] / 2
    return frame, (rng.logistic(size=n) < scores).astype(int)


def as_table(X: np.ndarray, y: np.ndarray | None) -> pa.Table:
    """Columns x0, x1... and, if there is a target, y."""
    return pa.table({f"x{number}": column for number, column in enumerate(X.T)} | ({} if y is None else {"y": y}))


def write_parquet(path: Path, n: int, d: int) -> None:
    """A labelled table of any length, written a row group at a time."""
    with pq.ParquetWriter(path, as_table(np.empty((0, d)), np.empty(0, int)).schema, use_dictionary=["y"]) as writer:
        for seed, start in enumerate(range(0, n, ROW_GROUP_ROWS)):
            sample = draw(min(ROW_GROUP_ROWS, n - start), d, seed=seed)
            writer.write_table(as_table(sample.X, sample.label))


def exact_fit(X: np.ndarray, y: np.ndarray, weights: np.ndarray, *, l2: float = 1.0) -> np.ndarray:
    """The logistic optimum (w, b), to rounding error."""
    return Exact().fit(solvers.Logistic(l2=l2), Summary(X, y, weights), 0).parameters[0]  # type: ignore[union-attr]


def logistic_objective(X: np.ndarray, y: np.ndarray, q: np.ndarray, *, l2: float = 1.0) -> float:
    """The summed logistic loss of the model q = (w, b), with its penalty."""
    return float(np.logaddexp(0, (1 - 2.0 * y) * (X @ q[:-1] + q[-1])).sum() + l2 / 2 * q[:-1] @ q[:-1])
