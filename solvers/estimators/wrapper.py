"""An estimator that compresses its rows before it trains."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .training import Chooser, assembled, checked, model_of, prepared


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class CoresetEstimator(MetaEstimatorMixin, BaseEstimator):
    """Fit a clone of `estimator` to a coreset of `size` rows. In a pipeline, the earlier steps see all rows.

    loss: by default the estimator's own, with its penalty.
    method, effort, random_state: as `method`, `effort` and `seed` in `compress`.

    After `fit`, `estimator_` is the fitted clone, `indices_` and `weights_` are the coreset, and `loss_` is its loss.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        size: int,
        loss: Any = None,
        method: Any = "hybrid",
        effort: str = "normal",
        random_state: Any = 0,
    ) -> None:
        self.estimator, self.size, self.loss = estimator, size, loss
        self.method, self.effort, self.random_state = method, effort, random_state

    def __sklearn_tags__(self) -> Any:
        tags = deepcopy(get_tags(self.estimator))
        tags.array_api_support, tags.transformer_tags = False, None
        return with_one_target(tags)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "CoresetEstimator":
        chooser, model = Chooser.of(self), model_of(self.estimator)
        chooser.loss_for(model)  # Any refusal comes before the work.
        X, y, weights = checked(self.estimator, X, y, sample_weight)
        steps, X = prepared(self.estimator, X, y)
        chosen = chooser.choose([model], X, y, weights)
        self.estimator_ = assembled(self.estimator, steps, chosen.fitted(model))
        self.indices_, self.weights_, self.loss_ = chosen.indices, chosen.weights, chosen.loss
        return self

    @property
    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.estimator_

    def predict(self, X: Any) -> Any:
        return self._fitted.predict(X)

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self._fitted.predict_proba(X)

    @available_if(_inner_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> Any:
        return self._fitted.predict_log_proba(X)

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> Any:
        return self._fitted.decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return float(self._fitted.score(X, y, sample_weight=sample_weight))

    @property
    def classes_(self) -> Any:
        return self._fitted.classes_

    @property
    def coef_(self) -> Any:
        return model_of(self._fitted).coef_

    @property
    def intercept_(self) -> Any:
        return model_of(self._fitted).intercept_

    @property
    def n_features_in_(self) -> int:
        return int(self._fitted.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return self._fitted.feature_names_in_


def with_one_target(tags: Any) -> Any:
    """scikit-learn's tags, changed to say that y must be one column."""
    tags.target_tags.required, tags.target_tags.multi_output = True, False
    if tags.classifier_tags is not None:
        tags.classifier_tags.multi_label = False
    return tags
