"""Losses that are positive semi-definite kernels."""
