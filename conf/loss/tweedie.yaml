_target_: halver.solvers.Tweedie
power: 1.5
l2: 1.0
