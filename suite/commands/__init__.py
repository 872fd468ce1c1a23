"""One module a command, each with a `main(options)` that returns the exit status."""
