"""Losses of a linear model's score w.x + b."""
