_target_: halver.harness.methods.Offline
method: uniform
effort: normal
