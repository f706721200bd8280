"""A seeded sky with clouds, infinitely far away."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from worldgauge.worlds.sandbox.camera import Lens
from worldgauge.worlds.sandbox.materials import Colour
from worldgauge.worlds.sandbox.textures import Image, smooth_noise

_SIZE = 384
_HORIZON_RADIUS = 0.48 * _SIZE


@dataclass(frozen=True)
class Sky:
    zenith: Colour = (66, 128, 222)
    haze: Colour = (196, 218, 240)
    """The colour of the horizon, which distant things fade into."""
    clouds: Colour = (252, 252, 252)
    seed: int = 0

    def draw(self, rotation: NDArray[np.float64], lens: Lens) -> Image:
        # The sky is soft, so half the resolution looks the same.
        coarse = Lens(max(lens.width // 2, 8), max(lens.height // 2, 8), lens.fov_deg)
        x, y, z = coarse.rays(rotation)
        scale = _HORIZON_RADIUS / (np.sqrt(x * x + y * y + z * z) + np.maximum(y, 0))
        centre = (_SIZE - 1) / 2
        picture = cv2.remap(_dome(self), x * scale + centre, z * scale + centre, cv2.INTER_LINEAR)
        return np.asarray(cv2.resize(picture, (lens.width, lens.height)), dtype=np.uint8)


@lru_cache(maxsize=16)
def _dome(sky: Sky) -> Image:
    """The upper hemisphere in stereographic projection."""
    rng = np.random.default_rng(sky.seed)
    axis = ((np.arange(_SIZE) - (_SIZE - 1) / 2) / _HORIZON_RADIUS).astype(np.float32)
    x, z = np.meshgrid(axis, axis)
    squared = x * x + z * z
    height = np.maximum((1 - squared) / (1 + squared), 0)
    noise = sum(smooth_noise(rng, 8 << octave) * 0.55**octave for octave in range(5))
    spread = 110 / ((1 + squared) * (height + 0.22))
    cover = cv2.remap(
        np.asarray(noise), x * spread, z * spread, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    cover = np.clip(cover * 0.9 - 0.25, 0, 0.92) * np.clip(height * 7 - 0.2, 0, 1)
    zenith, haze, clouds = np.array([sky.zenith, sky.haze, sky.clouds], dtype=np.float32)
    clear = zenith + np.exp(-4.5 * height)[..., None] * (haze - zenith)
    return np.asarray(clear + cover[..., None] * (clouds - clear), dtype=np.uint8)
