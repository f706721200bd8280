"""Downloading weights, research packages and datasets."""

import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from worldgauge.benchmarks import find_benchmark
from worldgauge.core.backbones import Backbone, Weights
from worldgauge.core.errors import SetupError, Skipped, describe
from worldgauge.core.hub import Fetchable, retrying


@dataclass(frozen=True)
class Wanted:
    """Weights that are not on this machine."""

    weights: Weights
    backbones: list[str]
    cure: str


def missing_weights(backbones: Iterable[Backbone[Any]]) -> list[Wanted]:
    """Each once, however many backbones share it."""
    wanted: dict[Weights, Wanted] = {}
    for backbone in backbones:
        for weights in backbone.weights:
            try:
                weights.locate(download=False)
            except Skipped as skipped:
                item = wanted.setdefault(weights, Wanted(weights, [], str(skipped)))
                item.backbones.append(backbone.name)
    return list(wanted.values())


def fetch_weights(weights: Fetchable) -> None:
    """Raises `Skipped` unless they are usable afterwards."""
    weights.fetch()
    weights.locate(download=False)


@dataclass(frozen=True)
class Dataset:
    """A benchmark's dataset on Hugging Face, at one commit."""

    repository: str
    revision: str
    licence: str
    size: int
    files: tuple[str, ...]
    ignored: tuple[str, ...]

    def download(self, folder: Path) -> None:
        """Goes on from an earlier attempt. A zip file at the top is unpacked beside itself."""
        from huggingface_hub import snapshot_download

        download = partial(
            snapshot_download,
            self.repository,
            repo_type="dataset",
            revision=self.revision,
            ignore_patterns=list(self.ignored),
            local_dir=folder,
        )
        try:
            retrying(download)
            for name in self.files:
                if name.endswith(".zip") and "/" not in name:
                    with zipfile.ZipFile(folder / name) as archive:
                        archive.extractall(folder / name.removesuffix(".zip"))
        except Exception as error:  # The client raises its HTTP library's errors beside its own.
            raise _unreachable(self.repository, error) from None


def find_dataset(name: str) -> Dataset:
    from huggingface_hub import HfApi
    from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]

    benchmark = find_benchmark(name)
    repository = benchmark.dataset_repository
    if repository is None:
        raise SetupError(f"{benchmark.name} has no dataset on Hugging Face. See its page in docs/.")
    try:
        info = HfApi().dataset_info(repository, files_metadata=True)
    except Exception as error:
        raise _unreachable(repository, error) from None
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or ()}
    files = tuple(filter_repo_objects(sizes, ignore_patterns=list(benchmark.dataset_ignore)))
    licence = (info.card_data and info.card_data.get("license")) or "see its page"
    size, revision = sum(sizes[name] for name in files), info.sha or "main"
    return Dataset(repository, revision, str(licence), size, files, benchmark.dataset_ignore)


def _unreachable(repository: str, error: Exception) -> SetupError:
    return SetupError(
        f"The dataset {repository} did not download ({describe(error)[:160]}). Run the command "
        "again where Hugging Face can be reached, after `hf auth login` if the dataset is gated."
    )
