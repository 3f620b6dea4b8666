_target_: halver.harness.training.exact.Exact
