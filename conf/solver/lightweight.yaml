_target_: halver.harness.methods.Offline
method:
  _target_: halver.solvers.Chain
  opening: {_target_: halver.solvers.Sensitivity, score: lightweight}
effort: normal
