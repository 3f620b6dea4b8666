_target_: halver.solvers.Covariance
