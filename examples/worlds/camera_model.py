"""A camera-conditioned world. This toy hangs the first image on a wall and films it.

worldgauge generate wbench --world examples/worlds/camera_model.py:CameraModel --data DIR --out DIR
"""

import cv2
import numpy as np


class CameraModel:
    fps = 16

    def __init__(self, distance: float = 12.0):
        self.distance = distance

    def from_poses(self, start, poses):
        """`poses` is (N, 4, 4), camera-to-world: x right, y down, z forward. One frame for each."""
        image = start.frame()
        height, width = image.shape[:2]
        lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
        for to_camera in np.linalg.inv(poses):
            wall = to_camera[:3, :3] + np.outer(to_camera[:3, 3], [0, 0, 1 / self.distance])
            warp = lens @ wall @ np.linalg.inv(lens)
            yield cv2.warpPerspective(image, warp, (width, height), borderValue=(128, 128, 128))
