_target_: halver.solvers.Ball
radius: 1.0
