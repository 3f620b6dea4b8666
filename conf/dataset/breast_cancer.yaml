_target_: halver.harness.data.packaged.BreastCancer
