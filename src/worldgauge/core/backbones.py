"""Descriptions of models: light enough to plan and key a run without importing any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Generic, TypeVar

from worldgauge.core.errors import Skipped

ModelT = TypeVar("ModelT", covariant=True)
T = TypeVar("T")


@dataclass(frozen=True)
class Located:
    """Weights that are on this machine."""

    path: Path
    revision: str
    """A commit or a file hash. It goes into `run.json` and the cache key."""


@dataclass(frozen=True)
class Weights(ABC):
    """Files that a backbone needs, wherever they come from."""

    name: str
    licence: str
    megabytes: int

    @abstractmethod
    def locate(self, *, download: bool) -> Located:
        """Find the files, offline if they are here. Else raise `Skipped` with the cure.

        A download that is tried and fails raises `InfrastructureFailure`.
        """


@dataclass(frozen=True)
class Backbone(Generic[ModelT]):
    name: str
    """What `--backbone ROLE=NAME` calls it."""

    kind: str
    """The protocol that the model follows, by name. A role takes any backbone of its kind."""

    loader: str
    """`module:function`. The function takes a `Loading` and returns the model."""

    summary: str = ""
    weights: tuple[Weights, ...] = ()
    requires: tuple[str, ...] = ()
    """Top-level modules that the loader imports beyond the base install."""

    extra: str = "models"
    """The pip extra that brings them."""

    options: tuple[tuple[str, Any], ...] = ()
    """Settings for the loader, as name and value. They are part of the cache key."""

    needs: tuple[str, ...] = ()
    """Other results that the model starts from, such as `poses` for stereo depth."""

    version: int = 1
    """Raise it whenever the same weights and options would give other results."""

    located: tuple[Located, ...] = ()

    def ready(self, *, download: bool = True) -> "Backbone[ModelT]":
        """This backbone with its weights found. Raises as `Weights.locate` does."""
        for module in self.requires:
            if find_spec(module) is None:
                raise Skipped(
                    f"{self.name} needs {module}: install worldgauge's `{self.extra}` extra"
                )
        return replace(self, located=tuple(w.locate(download=download) for w in self.weights))

    @property
    def revision(self) -> str:
        return "+".join([f"v{self.version}", *(found.revision for found in self.located)])

    def cache_identity(self) -> object:
        return [self.name, self.revision, self.options]


@dataclass(frozen=True)
class Loading:
    """What a loader is given."""

    backbone: Backbone[Any]
    device: str
    """A torch device name: `cpu`, `cuda:0`, `mps`."""

    pool: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        """Where each of the backbone's weights is, in their order."""
        return [found.path for found in self.backbone.located]

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.backbone.options)

    def shared(self, key: Hashable, build: Callable[[], T]) -> T:
        """A network that several backbones use, built once in each worker."""
        if key not in self.pool:
            self.pool[key] = build()
        network: T = self.pool[key]
        return network
