# @package _global_
# The study. Each part is named after the module in harness/study that answers its question.
figures: halver.harness.study.report.write
grid:
  loss: logistic
  trainer: none
  size: 256
  seed: [0, 1, 2, 3, 4]
  rows: 16384

parts:
  rates_linear:
    dataset: &dimensions
      - {name: gaussian, d: 2}
      - {name: gaussian, d: 8}
      - {name: gaussian, d: 32}
      - flights
    queries: ball
    size: &sizes [16, 64, 256, 1024]
  rates_covariance:
    dataset: *dimensions
    loss: covariance
    size: *sizes
  rates_kernel:
    dataset: *dimensions
    loss: gaussian_kernel
    size: *sizes

  halvings_linear: &halvings
    dataset: [gaussian, flights]
    queries: ball
    solver:
      - {name: plain_halving, label: plain halving}
      - name: plain_halving
        label: halving + residual
        method: &halving_residual
          _target_: halver.solvers.Chain
          schedule: &halve [{_target_: halver.solvers.Discrepancy}]
          residual: true
    rows: 4096
    size: [2048, 1024, 512, 256, 128, 64, 32, 16]
  halvings_kernel:
    <<: *halvings
    loss: gaussian_kernel
    queries: default

  signs: &signs
    dataset: [{name: gaussian, d: 2}, flights]
    loss: gaussian_kernel
    solver:
      - {name: one_halving, label: random, signs._target_: halver.solvers.RandomSigns}
      - {name: one_halving, label: greedy, signs._target_: halver.solvers.Greedy}
      - {name: one_halving, label: self-balancing walk, signs._target_: halver.solvers.SelfBalancingWalk}
      - {name: one_halving, label: Gram-Schmidt walk, signs._target_: halver.solvers.GramSchmidtWalk}
      - {name: one_halving, label: paired flips, signs._target_: halver.solvers.PairedFlips}
    size: [10, 32, 128, 512]
    seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    measure: []
  signs_optimum:
    <<: *signs
    solver: {name: one_halving, label: exhaustive, signs._target_: halver.solvers.Exhaustive}
    size: 10

  alternation_ball: &alternation
    dataset:
      - gaussian
      - {name: heavy_tailed, label: t(4), freedom: 4}
      - {name: heavy_tailed, label: t(1.5), freedom: 1.5}
      - flights
      - shuttle
    queries: ball
    solver:
      - sensitivity
      - {name: plain_halving, label: plain halving}
      - {name: plain_alternation, label: plain alternation}
      - {name: plain_halving, label: halving + residual, method: *halving_residual}
      - {name: chain, label: alternation + residual, method.opening: null, method.swaps: false, method.reweight: false, method.merge_duplicates: false}
      - {name: chain, label: hybrid without reweighting, method.reweight: false}
      - {name: chain, label: hybrid without swaps, method.swaps: false}
      - {name: chain, label: hybrid without residual, method.residual: false}
      - {name: chain, label: hybrid without sensitivity, method.opening: {_target_: halver.solvers.Uniform}, method.schedule: *halve}
      - {name: chain, label: hybrid without alternation, method.schedule: *halve}
      - hybrid
  alternation_training:
    <<: *alternation
    queries: default
    trainer: exact
    measure: []

  weak_near: &weak
    dataset: [flights, diamonds, shuttle, heavy_tailed]
    measure: {name: weak, radii: [0.1, 0.3, 1.0]}
  weak_far:
    <<: *weak
    measure: weak

  restriction: &restriction
    dataset: [flights, diamonds]
    queries:
      - {name: pilot_ball, label: radius 0.1, radius: 0.1}
      - {name: pilot_ball, label: radius 1, radius: 1.0}
      - {name: pilot_ball, label: radius 10, radius: 10.0}
      - default
    solver: [discrepancy, hybrid]
    trainer: exact
    measure: around
  restriction_sampling:
    <<: *restriction
    queries: default
    solver: sensitivity

  duplicates:
    dataset:
      - {name: duplicated, copies: 1}
      - {name: duplicated, copies: 4}
      - {name: duplicated, copies: 16}
      - {name: duplicated, copies: 64}
      - randhie
    queries: ball
    solver: [uniform, sensitivity, {name: plain_halving, label: plain halving}, discrepancy, hybrid]

  sgd:
    dataset: [flights, shuttle, heavy_tailed]
    trainer:
      - exact
      - {name: sgd, rate: 0.5}
      - {name: sgd, rate: 2.5}
      - {name: sgd, rate: 10.0}
      - {name: mlp, rate: 0.003}
      - {name: mlp, rate: 0.01}
      - {name: mlp, rate: 0.03}
    size: 512
    measure: []

  streaming:
    dataset: flights
    queries: ball
    solver:
      - sensitivity
      - discrepancy
      - hybrid
      - {name: sketch, label: "hybrid sketch, shuffled"}
      - {name: sketch, label: "hybrid sketch, sorted", order: sorted}
      - {name: sketch, label: "deterministic, shuffled", method: discrepancy, form: deterministic}
      - {name: sketch, label: "deterministic, sorted", method: discrepancy, form: deterministic, order: sorted}
      - {name: sketch, label: "randomised, shuffled", method: discrepancy, form: randomised}
      - {name: sketch, label: "randomised, sorted", method: discrepancy, form: randomised, order: sorted}
    rows: [30000, 90000, 250000]  # Longer than the first buffer, within which a sketch is offline.

  picture: &picture
    dataset: {name: mixture, d: 2, clusters: 5}
    loss: [{name: gaussian_kernel, label: kernel density, bandwidth: 0.5}, {name: kmeans, label: k-means, k: 5}]
    size: 64
    measure: [max_discrepancy, picture]
  picture_backdrop:
    <<: *picture
    loss: covariance
    solver: uniform
    size: 3000
    seed: 0
    measure: picture
