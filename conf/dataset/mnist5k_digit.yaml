_target_: halver.harness.data.packaged.Mnist5k
predict: digit
