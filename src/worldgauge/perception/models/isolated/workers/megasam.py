"""MegaSaM (Li et al., 2025): its own three scripts, run in one process that keeps their networks.

They run in a scratch folder, so that their outputs stay out of the user's checkout.
"""

import os
import runpy
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def _built_once(build: Callable[..., Any]) -> Callable[..., Any]:
    built: list[Any] = []

    def remembered(*arguments: Any, **options: Any) -> Any:
        if not built:
            built.append(build(*arguments, **options))
        return built[0]

    return remembered


class Model:
    def __init__(self, paths: list[str], device: str) -> None:
        self.checkout, self.tracker_weights, self.depth_weights = map(Path, paths)
        # WBench's weights folder carries UniDepth's download beside MegaSaM's own files.
        mirror = self.tracker_weights.parent / "huggingface"
        if mirror.is_dir():
            os.environ.update(HF_HOME=str(mirror), HF_HUB_OFFLINE="1")
            os.environ.pop("HF_HUB_CACHE", None)
        os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"
        parts = ("Depth-Anything", "UniDepth", "base/droid_slam")
        sys.path[:0] = [str(self.checkout / part) for part in parts]

        import depth_anything.dpt
        from unidepth.models import UniDepthV2

        depth_anything.dpt.DPT_DINOv2 = _built_once(depth_anything.dpt.DPT_DINOv2)
        UniDepthV2.from_pretrained = _built_once(UniDepthV2.from_pretrained)

    def track(self, frames: str) -> Any:
        with tempfile.TemporaryDirectory(prefix="worldgauge-") as scratch:
            os.chdir(scratch)
            try:
                return self._run_scripts(frames)
            finally:
                os.chdir(self.checkout)

    def _run_scripts(self, frames: str) -> Any:
        # Depth Anything looks for DINOv2's source in the working folder.
        places = [self.checkout / "torchhub", self.checkout / "Depth-Anything" / "torchhub"]
        Path("torchhub").symlink_to(next((p for p in places if p.is_dir()), places[0]))
        self._run(
            "Depth-Anything/run_videos.py",
            *("--encoder", "vitl", "--load-from", self.depth_weights, "--localhub"),
            *("--img-path", frames, "--outdir", "relative/clip"),
        )
        self._run(
            "UniDepth/scripts/demo_mega-sam.py",
            *("--scene-name", "clip", "--img-path", frames, "--outdir", "metric"),
        )
        self._run(
            "camera_tracking_scripts/test_demo.py",
            *("--datapath", frames, "--weights", self.tracker_weights, "--scene_name", "clip"),
            *("--mono_depth_path", "relative", "--metric_depth_path", "metric", "--disable_vis"),
        )
        with np.load("outputs/clip_droid.npz") as result:
            return result["cam_c2w"]

    def _run(self, script: str, *arguments: object) -> None:
        sys.argv = [script, *map(str, arguments)]
        runpy.run_path(str(self.checkout / script), run_name="__main__")
