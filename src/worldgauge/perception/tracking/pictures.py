"""Frames as the tracker looks at them: small, grey and evenly lit."""

from functools import cached_property

import cv2
import numpy as np

from worldgauge.core.arrays import Floats, Frame
from worldgauge.perception.tracking import features
from worldgauge.perception.tracking.features import Grey, Keypoints

_WORKING_PIXELS = 640 * 360


class Picture:
    """A frame at working size, in the forms that tracking needs."""

    def __init__(self, frame: Frame, size: tuple[int, int]) -> None:
        grey = cv2.resize(
            cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA
        )
        self.size = size
        self.smooth = np.asarray(cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 0.7), np.float32)
        self.even = _even_contrast(self.smooth)

    @cached_property
    def keypoints(self) -> Keypoints:
        return features.describe(self.even, 800)


def working_size(frame: Frame, pixels: int = _WORKING_PIXELS) -> tuple[int, int]:
    height, width = frame.shape[:2]
    factor = min(1.0, (pixels / (width * height)) ** 0.5)
    return max(1, round(width * factor)), max(1, round(height * factor))


def _even_contrast(image: Floats) -> Grey:
    """The same local brightness and contrast everywhere, so flicker and darkness matter little."""
    height, width = image.shape

    def surroundings(values: Floats) -> Floats:
        small = cv2.resize(cv2.blur(values[::2, ::2], (4, 4)), (width // 8 + 1, height // 8 + 1))
        return np.asarray(
            cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), (width, height)), np.float32
        )

    detail = image - surroundings(image)
    # The constant keeps the noise of a blank sky from being raised into texture.
    detail /= surroundings(np.abs(detail)) + 4
    return np.asarray(cv2.addWeighted(detail, 40, detail, 0, 128, dtype=cv2.CV_8U), np.uint8)
