_target_: halver.harness.methods.Offline
method: sensitivity
effort: normal
