"""Coreset solvers."""
