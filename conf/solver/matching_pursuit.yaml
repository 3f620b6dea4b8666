# Orthogonal matching pursuit on the gradient and Hessian at the optimum. Not for kernels.
_target_: halver.harness.peers.pursuit.MatchingPursuit
hessian: true
emphasis: 1.0e+4
candidates: 20000
