"""From a table's columns to the features, target and weights that the solvers take."""
