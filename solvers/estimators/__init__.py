"""scikit-learn estimators that train on a coreset. Importing this imports scikit-learn."""

from .search import CoresetSearchCV
from .wrapper import CoresetEstimator

__all__ = ["CoresetEstimator", "CoresetSearchCV"]
