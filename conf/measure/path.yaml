# The worst excess loss when one coreset is trained at each of these values of l2.
_target_: halver.harness.measures.PenaltyPath
penalties: [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
