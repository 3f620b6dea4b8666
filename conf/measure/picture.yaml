_target_: halver.harness.study.probes.Picture
