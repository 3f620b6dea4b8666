"""The work of `halver compress`."""
