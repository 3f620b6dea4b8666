# Karnin and Liberty's repeated halving by the greedy rule.
_target_: halver.harness.methods.Offline
method:
  _target_: halver.solvers.Chain
  schedule:
    - {_target_: halver.solvers.Discrepancy, solver: {_target_: halver.solvers.Greedy}}
effort: normal
