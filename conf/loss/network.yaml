_target_: halver.solvers.Learner
estimator:
  _target_: sklearn.neural_network.MLPClassifier
  hidden_layer_sizes: 32
  learning_rate_init: 0.01
  max_iter: 100
progress: false
