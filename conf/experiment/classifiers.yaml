# @package _global_
# Hinge and multi-class losses against the samplers that are used for them.
grid:
  solver: [uniform, stratified, leverage, sqrt_leverage, hybrid]
  size: [256, 512, 1024]
  seed: [0, 1, 2, 3, 4]
  rows: 40000
  measure: []
parts:
  hinge:
    dataset: [flights, diamonds]
    loss: hinge
  multiclass:
    dataset: [diamonds_cut, flights_origin]
    loss: {name: logistic, label: multiclass}
