_target_: halver.solvers.Sigmoid
l2: 1.0
