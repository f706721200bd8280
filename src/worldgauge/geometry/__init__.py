"""Camera geometry on plain arrays."""
