_target_: halver.harness.data.packaged.Diamonds
predict: dear
