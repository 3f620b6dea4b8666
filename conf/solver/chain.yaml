# The hybrid, written out so that each of its parts can be overridden.
_target_: halver.harness.methods.Offline
method:
  _target_: halver.solvers.Chain
  opening: {_target_: halver.solvers.Sensitivity, score: phi}
  schedule:
    - {_target_: halver.solvers.Sensitivity, score: phi}
    - {_target_: halver.solvers.Discrepancy}
  residual: true
  swaps: true
  reweight: true
  merge_duplicates: true
effort: normal
