_target_: halver.harness.running.cluster.Dask
address: null  # A scheduler's; null starts a cluster on this machine.
workers: null  # The most runs at once; null fills the cluster.
