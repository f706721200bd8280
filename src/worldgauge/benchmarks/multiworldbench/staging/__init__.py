"""Cases of all seven suites, staged and recorded in the sandbox."""
