_target_: halver.harness.running.runners.Local
workers: null  # As many as fill the cores, up to 8.
