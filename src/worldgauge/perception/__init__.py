"""Backbones behind small protocols, and the signals that run them over videos."""
