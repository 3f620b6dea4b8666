_target_: halver.harness.data.synthetic.HeavyTailed
n: 25000
d: 8
classes: 2
seed: 0
freedom: 2.5
