"""Try the model that the coreset trains. If it is no better than a sample's, choose again, and keep the best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..compactors.pool import Instance
from ..embeddings.judge import Judge
from .selection import Choice, Selector

GOOD = 0.03  # A uniform sample's relative excess loss is near parameters / size. This share of it needs no second look.
LEAD = 4  # Nor does a coreset that is this many times better than every sample, and than a loss of twice the least.
CHEAP_SIZE = 256  # Only up to this size is the whole chain run again on each shortlist.


@dataclass(frozen=True)
class BestTrained:
    """Matching phi can fail to give a good model when rows are few, or the loss is not convex.

    Then the last of the `samplers`, and `inner`, choose again among the judge's shortlists. Such a coreset trains
    better, but its sums far from the optimum may be no closer than a sample's.
    """

    inner: Selector
    samplers: tuple[Selector, ...]

    def select(self, instance: Instance, size: int) -> Choice:
        best, judge = self.inner.select(instance, size), instance.embedding.judge
        if judge is None:
            return best

        def regret(choice: Choice) -> float:
            return judge.regret(instance.rows.take(*choice))

        least = regret(best)
        if least < GOOD * min(judge.parameters / size, 1):
            return best
        samples = [sampler.select(instance, size) for sampler in self.samplers]
        regrets = [regret(sample) for sample in samples]
        enough = min(1, *regrets) / LEAD
        if min(regrets) < least:
            best, least = samples[np.argmin(regrets)], min(regrets)
        retries = self._retries(instance, judge, size)
        while least > enough and (choice := next(retries, None)):
            if (found := regret(choice)) < least:
                best, least = choice, found
        return best

    def _retries(self, instance: Instance, judge: Judge, size: int) -> Iterator[Choice]:
        """Choices among the shortlists, the quickest first."""
        rows = instance.rows
        groups = rows.class_codes()  # Each class keeps its weight.
        for selector in (self.samplers[-1], self.inner) if size <= CHEAP_SIZE else self.samplers[-1:]:
            for listed in judge.shortlists(rows):
                whole, kept = (
                    np.bincount(groups, weights)[groups] for weights in (rows.weights, rows.weights * listed)
                )
                if np.count_nonzero(listed) >= 2 * size and kept.all():
                    yield selector.select(replace(instance, offered=rows.weights * listed * whole / kept), size)
