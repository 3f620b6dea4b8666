"""phi(x): a row's loss as a function of the query. Solvers see nothing else of a loss."""
