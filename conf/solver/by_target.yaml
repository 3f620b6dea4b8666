# Proportional stratification by the class or the number.
_target_: halver.harness.peers.sampling.ByTarget
