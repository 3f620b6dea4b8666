"""Data sets, and their split into training and test rows."""
