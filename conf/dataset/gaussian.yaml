_target_: halver.harness.data.synthetic.Gaussian
n: 25000
d: 8
classes: 2
seed: 0
