"""Runs in rank order, with the published rows beside them."""
