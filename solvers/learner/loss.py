"""An estimator as a loss."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from ..chain.request import Request
from ..chain.selection import Selector
from ..data.rows import Rows
from ..losses.base import Loss
from ..numerics.arrays import Array
from ..queries import Queries
from . import settings
from .gradients import Gradients
from .models import Predictor, Trainee, check_estimator, check_teacher, predicts_classes
from .teaching import LESSONS, Teaching
from .thinning import Thinning, pool_rows, thinned

TEACHER_ROWS = 2**17  # Or 4 times the size, if that is more. A teacher need only be much better than its students.
UNSEEN_ROWS = np.geomspace(2**8, 2**15, 8)  # The samples to which the models of `search` are fitted.


@dataclass(frozen=True, eq=False)
class Learner(Loss):
    """Rows on which `estimator`, a classifier or regressor in scikit-learn's style, learns what all rows would teach.

    f(x, q) is the log loss or squared error of a fitted model q. The estimator itself is never fitted: clones are.
    teacher: a fitted model of the same target, whose predictions the rows should teach. By default one is fitted.
    progress: whether work that lasts more than a few seconds shows a bar.
    """

    estimator: Any
    _: KW_ONLY
    teacher: Any = None
    progress: bool = True

    as_given: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_estimator("estimator", self.estimator)
        if self.teacher is not None:
            check_teacher(self.teacher, self.estimator)
        object.__setattr__(self, "target", "class" if predicts_classes(self.estimator) else "number")

    def identity(self) -> dict[str, Any]:
        """What a saved sketch records: the options of the estimator and the teacher, and nothing that they learnt."""
        from sklearn.base import clone

        return {"estimator": clone(self.estimator), "teacher": None if self.teacher is None else clone(self.teacher)}

    def values(self, X: Array, y: Array, queries: Any) -> Array:
        """`queries` are fitted models, and a class's code is its position among their `classes_`."""
        rows = Rows(X, y, np.ones(len(X)), len(queries[0].classes_) if self.target == "class" else 0)
        return np.column_stack([Predictor(model, np.arange(rows.classes)).losses(rows) for model in queries])

    def check(self, rows: Rows, queries: Queries) -> None:
        if queries is not None:
            raise ValueError("a Learner takes no queries: they are the models that its estimator would fit")

    def design(self, rows: Rows) -> Array:
        return np.nan_to_num(super().design(rows))

    def linear_form(self, rows: Rows) -> None:
        return None

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        raise ValueError("a Learner's best query is a fitted model, not a vector: call its estimator's own fit")

    def stream_rows(self, size: int) -> int:
        return pool_rows(size)

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Gradients:
        if self.teacher is not None:
            teacher = Predictor.given(self.teacher, rows)
        else:
            trainee = Trainee(self.estimator)
            sample = thinned(rows, max(TEACHER_ROWS, 4 * size), rng)
            teacher = trainee.fit(sample, settings.for_teacher(self.estimator, len(sample), rows.classes), rng)
        return Gradients(teacher, rows, size, rng, progress=self.progress)

    def selector(self, request: Request) -> Selector | None:
        """Feedback takes the place of reweighting. Until its last cut, a stream only samples, and fits no model."""
        if not request.final:
            return None if request.chain.opening is None else Thinning()
        if request.chain.reweight:
            return Teaching(Trainee(self.estimator), LESSONS[request.effort], self.progress)
        return None

    def search(self, rows: Rows, rng: np.random.Generator) -> Callable[[Rows], tuple[float, Any]]:
        """The queries are fits of the estimator, as it is, to random samples that no coreset has seen."""
        trainee, sizes = Trainee(self.estimator), np.minimum(UNSEEN_ROWS, max(len(rows) // 2, 2)).astype(int)
        models = [trainee.fit(thinned(rows, size, rng), {}, rng) for size in sizes]

        def sums(some: Rows) -> Array:
            return some.summed(lambda block: np.array([block.weights @ model.losses(block) for model in models]))

        full = sums(rows)

        def worst(core: Rows) -> tuple[float, Any]:
            gaps = np.abs(full - sums(core))
            return float(gaps.max()), models[gaps.argmax()].model

        return worst
