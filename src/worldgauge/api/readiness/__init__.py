"""What this machine has of what the benchmarks need, and getting the rest: `doctor` and `fetch`."""
