_target_: halver.solvers.Poisson
l2: 1.0
