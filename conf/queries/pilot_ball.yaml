_target_: halver.solvers.PilotBall
radius: 1.0
