"""Implementations of the perception protocols. Each is imported only when it is loaded."""
