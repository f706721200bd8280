"""MonST3R (Zhang et al., 2025), from its authors' checkout, with the settings of its demo."""

import os
import sys
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model

ITERATIONS = 300


class Model:
    def __init__(self, paths: list[str], device: str) -> None:
        checkout, weights = paths
        # Its optimiser finds its flow and mask checkpoints relative to the working folder.
        os.chdir(checkout)
        sys.path.insert(0, checkout)
        from dust3r.model import AsymmetricCroCo3DStereo

        self.network = AsymmetricCroCo3DStereo.from_pretrained(weights)
        missing, _ = load_model(self.network, Path(weights, "model.safetensors"), strict=False)
        if missing:
            raise ValueError(f"{weights} lacks {min(missing)}")
        self.network.to(device).eval()
        self.device = device

    def track(self, folder: str) -> Any:
        from dust3r.cloud_opt import GlobalAlignerMode, global_aligner
        from dust3r.image_pairs import make_pairs
        from dust3r.inference import inference
        from dust3r.utils.image import load_images

        torch.manual_seed(0)
        files = sorted(map(str, Path(folder).iterdir()))
        images = load_images(files, size=512, verbose=False, num_frames=len(files))
        pairs = make_pairs(images, scene_graph="swinstride-5-noncyclic", symmetrize=True)
        matches = inference(pairs, self.network, self.device, batch_size=1, verbose=False)
        scene = global_aligner(
            matches,
            device=self.device,
            mode=GlobalAlignerMode.PointCloudOptimizer,
            verbose=False,
            shared_focal=True,
            temporal_smoothing_weight=0.01,
            translation_weight=1.0,
            flow_loss_weight=0.01,
            flow_loss_start_epoch=0.1,
            flow_loss_thre=25,
            use_self_mask=True,
            num_total_iter=ITERATIONS,
            empty_cache=len(files) > 72,
        )
        scene.compute_global_alignment(init="mst", niter=ITERATIONS, schedule="linear", lr=0.01)
        return scene.get_im_poses().detach().cpu().numpy()
