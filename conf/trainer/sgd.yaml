_target_: halver.harness.training.stochastic.Sgd
steps: 50000
rate: 2.5
