"""Other libraries' coreset algorithms as solvers, each at its best settings. All serve the Gaussian kernel alone."""
