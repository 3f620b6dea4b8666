_target_: halver.harness.measures.MaxDiscrepancy
