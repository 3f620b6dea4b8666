"""Threads, and numerical building blocks that know nothing of coresets."""
