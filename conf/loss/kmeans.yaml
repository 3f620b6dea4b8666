_target_: halver.solvers.KMeans
k: 10
