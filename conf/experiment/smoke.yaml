# @package _global_
# A few seconds of everything, on data that needs no extra.
grid:
  dataset: [breast_cancer, mixture]
  loss: logistic
  size: [32, 128]
  seed: [0, 1]
  rows: 2000
