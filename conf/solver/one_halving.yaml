# A sign solver alone, on the kernel vectors of twice `size` random rows.
_target_: halver.harness.study.probes.OneHalving
signs:
  _target_: halver.solvers.Greedy
