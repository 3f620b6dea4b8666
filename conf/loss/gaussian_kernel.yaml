_target_: halver.solvers.GaussianKernel
bandwidth: null  # The median heuristic.
