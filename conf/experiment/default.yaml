# @package _global_
# The four methods under every loss, on real and synthetic tables.
grid:
  size: [64, 192, 512]
  rows: 10000
parts:
  logistic:
    dataset: [flights, diamonds, shuttle, randhie, mixture, heavy_tailed]
    loss: logistic
  multiclass:
    dataset: flights_origin
    loss: {name: logistic, label: multiclass}
  other_losses:
    dataset: [flights, heavy_tailed]
    loss: [sigmoid, hinge, least_squares, covariance, kmeans, gaussian_kernel, laplace_kernel]
  regressions:
    dataset: diamonds
    loss: [poisson, gamma, tweedie, huber, quantile]
