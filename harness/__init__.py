"""Experiments, tracking, figures and the command line."""
