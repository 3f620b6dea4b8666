"""Coresets for any scikit-learn-style estimator. The queries are the models that it would fit."""
