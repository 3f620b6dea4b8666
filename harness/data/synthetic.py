"""Synthetic tables. Each varies one property of the rows; labels and targets follow a noisy linear model."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from halver.harness.protocols import Table

SIGNAL = 2.0  # The true model's norm. Against logistic noise, about three labels in four are then predictable.


@dataclass(frozen=True, kw_only=True)
class Gaussian:
    """n standard normal rows in d dimensions."""

    n: int
    d: int
    classes: int = 2
    seed: int = 0

    def __post_init__(self) -> None:
        if self.n < 2 or self.d < 1 or self.classes < 2:
            raise ValueError("a synthetic table needs n of at least 2, d of at least 1 and at least 2 classes")

    def features(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal((n, self.d))

    def draw(self, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Features, labels from a softmax model (by the Gumbel trick) and a numeric target."""
        rng = np.random.default_rng(self.seed)
        models = rng.standard_normal((self.d, self.classes))
        models *= SIGNAL / np.linalg.norm(models[:, 0] - models[:, 1])
        X = self.features(n, rng)
        scores = X @ models
        return X, np.argmax(scores + rng.gumbel(size=scores.shape), axis=1), scores[:, 0] + rng.standard_normal(n)

    def load(self) -> Table:
        return Table(*self.draw(self.n))


@dataclass(frozen=True, kw_only=True)
class Mixture(Gaussian):
    """Unit Gaussian clusters whose centres have standard deviation `spread`. Each has half the last one's rows."""

    clusters: int
    spread: float

    def features(self, n: int, rng: np.random.Generator) -> np.ndarray:
        centres = self.spread * rng.standard_normal((self.clusters, self.d))
        shares = 0.5 ** np.arange(self.clusters)
        return centres[rng.choice(self.clusters, n, p=shares / shares.sum())] + super().features(n, rng)


@dataclass(frozen=True, kw_only=True)
class HeavyTailed(Gaussian):
    """Multivariate Student's t rows. The fewer the degrees of `freedom`, the heavier the tails."""

    freedom: float

    def features(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return super().features(n, rng) / np.sqrt(rng.chisquare(self.freedom, (n, 1)) / self.freedom)


@dataclass(frozen=True, kw_only=True)
class Duplicated(Gaussian):
    """Gaussian rows, each repeated `copies` times with its label and target."""

    copies: int

    def load(self) -> Table:
        distinct = self.draw(ceil(self.n / self.copies))
        X, label, target = (np.repeat(part, self.copies, axis=0)[: self.n] for part in distinct)
        return Table(X, label, target)
