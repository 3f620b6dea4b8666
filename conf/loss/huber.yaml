_target_: halver.solvers.Huber
delta: 1.0
l2: 1.0
