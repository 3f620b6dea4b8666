_target_: halver.solvers.Gamma
l2: 1.0
