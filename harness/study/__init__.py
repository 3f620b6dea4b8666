"""The study: ten questions, each answered from the `paper` experiment's run table."""
