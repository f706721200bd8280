"""Camera poses and depth from a video alone, with no weights."""
