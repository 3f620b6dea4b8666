"""Other people's coreset algorithms as solvers, each at its best settings: their libraries, or else their papers."""
