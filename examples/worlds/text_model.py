"""A text-conditioned world. This toy reads one word of the prompt, and fades or brightens.

worldgauge generate pawbench --world examples/worlds/text_model.py:TextModel --data DIR --out DIR
"""

import numpy as np


class TextModel:
    fps = 8

    def __init__(self, strength: float = 0.5):
        """Arguments come from the command line: --world-set strength=0.8"""
        self.strength = strength

    def from_text(self, start, prompt, seconds):
        image = start.frame()  # RGB uint8; start.image is its path
        noise = np.random.default_rng(start.seed)
        change = -self.strength if "night" in prompt.lower() else self.strength
        for progress in np.linspace(0, 1, max(2, round((seconds or 2) * self.fps))):
            gain = 1 + change * progress + noise.normal(0, 0.01)
            yield np.clip(image * gain, 0, 255).astype(np.uint8)
