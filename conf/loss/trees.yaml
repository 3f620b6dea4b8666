_target_: halver.solvers.Learner
estimator:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  max_iter: 100
  learning_rate: 0.1
progress: false
