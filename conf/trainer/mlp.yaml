_target_: halver.harness.training.stochastic.Mlp
width: 32
steps: 1000
batch: 32
rate: 0.01
decay: 0.001
