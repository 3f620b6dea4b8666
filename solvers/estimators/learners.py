"""The `Learner` that serves models whose loss has no formula: trees, networks and the like."""

from collections.abc import Sequence
from inspect import Parameter, signature
from typing import Any

from sklearn.base import clone

from ..learner.loss import Learner

# Parameters that change what a model predicts, and not only how well.
AIMS = ("loss", "objective", "criterion", "quantile", "alpha", "quantile_alpha", "scale_pos_weight", "is_unbalance")
LINEAR = ("sklearn.linear_model", "sklearn.svm")


def is_learner(model: Any) -> bool:
    """A linear model is better served by its own loss, even if the user must name it."""
    return not type(model).__module__.startswith(LINEAR) or getattr(model, "kernel", "linear") != "linear"


def aim_of(model: Any) -> str:
    """Equal for models that one coreset can teach. Outside quantile losses, `alpha` is a penalty."""
    params = model.get_params(deep=False)
    aims = {name: params[name] for name in AIMS if name in params}
    if not {"quantile", "huber"} & {str(aims.get("loss")), str(aims.get("objective"))}:
        aims.pop("alpha", None)
    return repr((type(model), aims))


def learner_for(models: Sequence[Any]) -> Learner:
    """Parameters in which the models differ take their defaults, so that no extreme candidate picks the rows.

    Class weights are left out, since they are folded into the rows' own.
    """
    first, *others = (model.get_params(deep=False) for model in models)
    declared = signature(type(models[0])).parameters
    changes = {"class_weight": None} if "class_weight" in first else {}
    for name in first:
        if any(repr(other.get(name)) != repr(first[name]) for other in others):
            default = declared[name].default if name in declared else None
            changes |= {} if default is Parameter.empty else {name: default}
    return Learner(clone(models[0]).set_params(**changes))
