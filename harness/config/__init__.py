"""Compose an experiment with Hydra and expand it into runs."""
