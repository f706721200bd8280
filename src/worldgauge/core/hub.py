"""Weights from a Hugging Face repository."""

from dataclasses import dataclass
from pathlib import Path

from worldgauge.core.backbones import Located, Weights
from worldgauge.core.errors import Skipped, describe


@dataclass(frozen=True)
class HubWeights(Weights):
    """`name` is the repository. The located path is the snapshot folder that holds `files`."""

    files: tuple[str, ...] = ("config.json", "model.safetensors")

    def locate(self, *, download: bool) -> Located:
        snapshot = self._snapshot()
        if snapshot is None and download:
            self._download()
            snapshot = self._snapshot()
        if snapshot is None:
            raise Skipped(f"{self.name} is not downloaded: run `worldgauge fetch`")
        return Located(snapshot, snapshot.name)

    def _snapshot(self) -> Path | None:
        # Reading the documented cache layout spares a cached rerun the hub client's import time.
        from huggingface_hub.constants import HF_HUB_CACHE

        repository = Path(HF_HUB_CACHE) / f"models--{self.name.replace('/', '--')}"
        try:
            commit = (repository / "refs" / "main").read_text().strip()
        except OSError:
            return None
        snapshot = repository / "snapshots" / commit
        return snapshot if all((snapshot / name).is_file() for name in self.files) else None

    def _download(self) -> None:
        from huggingface_hub import hf_hub_download

        try:
            for name in self.files:
                hf_hub_download(self.name, name)
        except (
            Exception
        ) as error:  # The client raises its HTTP library's errors as well as its own.
            raise Skipped(
                f"{self.name} did not download ({describe(error)[:120]}): "
                "run `worldgauge fetch` where Hugging Face can be reached"
            ) from None
