"""Aggregation and resampling on plain arrays."""
