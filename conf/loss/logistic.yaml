_target_: halver.solvers.Logistic
l2: 1.0
