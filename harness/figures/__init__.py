"""Figures drawn from an experiment's run table."""
