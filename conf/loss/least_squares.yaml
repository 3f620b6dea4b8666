_target_: halver.solvers.LeastSquares
