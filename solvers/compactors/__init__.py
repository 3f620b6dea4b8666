"""Compactors: each cuts a weighted pool down to a given number of rows."""
