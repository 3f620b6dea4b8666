_target_: halver.harness.study.probes.Weak
multiplicative: [0.0, 1.0e-5, 3.0e-5, 1.0e-4, 3.0e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]
radii: [0.1, 0.3, 1.0, 3.0, 10.0]
directions: 200
