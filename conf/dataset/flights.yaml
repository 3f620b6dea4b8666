_target_: halver.harness.data.packaged.Flights
predict: late
