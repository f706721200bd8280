"""Signals stored by content, in a folder that processes and machines can share."""
