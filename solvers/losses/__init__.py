"""Losses f(x, q), one file each."""
