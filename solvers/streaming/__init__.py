"""Coresets of streams: a chain of buffered compactors, and its file format."""
