"""The reference's `MODULES` and `SUBMETRICS`, which choose metrics when `--metrics` does not."""

from collections.abc import Mapping

from worldgauge.benchmarks.msvbench.metrics import MODULES
from worldgauge.core.plugins import unknown


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def parse_modules(text: str) -> list[str] | None:
    return _items(text) or None


def parse_submetrics(text: str) -> dict[str, list[str]] | None:
    """`module=a,b;module=c`. Malformed items are passed over, and a module's last mention wins."""
    parts = (item.partition("=") for item in text.split(";"))
    return {module.strip(): _items(names) for module, _, names in parts if _items(names)} or None


def chosen_metrics(environment: Mapping[str, str]) -> list[str]:
    modules = parse_modules(environment.get("MODULES", "")) or list(MODULES)
    subsets = parse_submetrics(environment.get("SUBMETRICS", "")) or {}
    for variable, named in (("MODULES", modules), ("SUBMETRICS", subsets)):
        for module in named:
            if module not in MODULES:
                raise unknown(f"module in ${variable}", module, MODULES)
    chosen = []
    for module in modules:
        meanings = {word: sub.name for sub in MODULES[module] for word in (sub.name, sub.alias)}
        defaults = [sub.name for sub in MODULES[module] if sub.metric.default]
        for word in subsets.get(module, defaults):
            if word not in meanings:
                raise unknown(f"{module} metric in $SUBMETRICS", word, meanings)
            chosen.append(meanings[word])
    return chosen
