_target_: halver.solvers.LaplaceKernel
bandwidth: null  # The median heuristic.
