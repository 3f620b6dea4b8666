"""One module for each sub-command of `halver`, with `main(argv) -> int`."""
