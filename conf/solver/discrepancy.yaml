_target_: halver.harness.methods.Offline
method: discrepancy
effort: normal
