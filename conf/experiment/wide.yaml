# @package _global_
# 50, 200 and 784 columns, at sizes on both sides of d.
grid:
  dataset:
    - {name: gaussian, d: 50}
    - {name: gaussian, d: 200}
    - {name: heavy_tailed, d: 200}
    - mnist5k
  loss: [logistic, least_squares, gaussian_kernel]
  size: [32, 128, 512, 1024]
  rows: 10000
