_target_: null  # The loss's own.
