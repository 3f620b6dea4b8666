# @package _global_
# The Gaussian kernel beside its peers, at n = 4^7 and size = sqrt(n), which every one of them can serve.
threads: 2
runner:
  workers: 1
figures: halver.harness.bench.frontier.draw
grid:
  dataset: [flights, diamonds, shuttle]
  loss: gaussian_kernel
  solver:
    - uniform
    - {name: discrepancy, effort: low}
    - {name: discrepancy, effort: normal}
    - {name: discrepancy, effort: high}
    - {name: hybrid, effort: low}
    - {name: hybrid, effort: normal}
    - {name: hybrid, effort: high}
    - compresspp_g0
    - compresspp_g2
    - compresspp_g4
    - kernel_thinning
    - density_sketch
  size: 128
  rows: 16384
  test_share: 0
  trainer: none
parts:
  seeded: {}
  deterministic:
    solver: herding
    seed: 0
