"""Camera poses on a known block map, and a building measured against its recording."""
