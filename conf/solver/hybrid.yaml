_target_: halver.harness.methods.Offline
method: hybrid
effort: normal
