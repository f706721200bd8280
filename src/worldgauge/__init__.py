"""Generate for, score and compare video world models.

Names are imported on first use, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

from worldgauge.core.version import __version__ as __version__

if TYPE_CHECKING:
    from worldgauge.api.evaluation import evaluate as evaluate

_EXPORTS = {
    "api.evaluation": ("evaluate", "evaluate_videos", "score_video", "release_models"),
    "api.audit": ("audit",),
    "api.demo": ("demo",),
    "api.generation": ("generate",),
    "api.track": ("track",),
    "api.viewing": ("view", "export_viewer"),
    "api.comparison": ("compare", "compare_series"),
    "api.preflight": ("check",),
    "api.runs": ("load_run", "import_results"),
    "core.backbones": ("Backbone",),
    "core.errors": (
        "WorldgaugeError",
        "SetupError",
        "NotApplicable",
        "Skipped",
        "ModelFailure",
        "InputFailure",
    ),
    "core.records": ("Record",),
    "engine.benchmark": ("Benchmark",),
    "engine.metric": ("Case", "Metric", "Score"),
    "engine.run": ("Run",),
    "worlds.navigation": ("Action",),
    "worlds.protocols": ("Start",),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'worldgauge' has no attribute {name!r}")
    return getattr(importlib.import_module(f"worldgauge.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
