_target_: halver.solvers.Hinge
l2: 1.0
