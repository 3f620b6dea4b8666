# Sampling and greedy halving in turn, with nothing carried between them.
_target_: halver.harness.methods.Offline
method:
  _target_: halver.solvers.Chain
  schedule:
    - {_target_: halver.solvers.Sensitivity, score: phi}
    - {_target_: halver.solvers.Discrepancy, solver: {_target_: halver.solvers.Greedy}}
effort: normal
