_target_: halver.harness.study.probes.Around
radii: [0.1, 0.3, 1.0, 3.0, 10.0]
