"""Planning, caching and running metrics, and the run folder that holds the results."""
