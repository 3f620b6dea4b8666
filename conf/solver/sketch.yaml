_target_: halver.harness.methods.Streamed
method: hybrid
effort: normal
form: chain
batch: 1000
order: shuffled
shards: 1
