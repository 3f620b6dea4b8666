_target_: halver.solvers.Quantile
level: 0.5
l2: 1.0
