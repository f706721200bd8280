"""A lab's own submission service: upload a WBench bundle, have it scored, see it ranked."""
