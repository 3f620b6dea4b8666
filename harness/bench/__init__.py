"""`halver bench`: timings beside the peers, across sizes, and against the machine's limits."""
