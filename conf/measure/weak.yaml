_target_: halver.harness.study.probes.Weak
multiplicative: [0.0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
radii: [0.1, 0.3, 1.0, 3.0, 10.0]
directions: 200
