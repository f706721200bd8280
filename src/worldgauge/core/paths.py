"""Where worldgauge keeps things between runs."""

import os
from pathlib import Path


def default_cache_folder() -> Path:
    if stated := os.environ.get("WORLDGAUGE_CACHE"):
        return Path(stated).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "worldgauge"
