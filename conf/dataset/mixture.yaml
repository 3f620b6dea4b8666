_target_: halver.harness.data.synthetic.Mixture
n: 25000
d: 8
classes: 2
seed: 0
clusters: 8
spread: 4.0
