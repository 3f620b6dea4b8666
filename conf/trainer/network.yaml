# One hidden layer, which stops by its loss on a third of the held-out rows.
_target_: halver.harness.training.tuned.Perceptron
width: 32
steps: 10000
batch: 128
rate: 0.01
