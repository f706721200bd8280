"""A class with one of WBench's own hooks, which works as it is: a path in, BGR frames out.

worldgauge generate wbench --world examples/worlds/wbench_model.py:HookModel --data DIR --out DIR
"""

import cv2
import numpy as np


class HookModel:
    def generate_with_poses(self, image, poses, video_length, **extras):
        """`poses` has one for each latent. `extras`: perspective, navigation, chunk_length."""
        picture = cv2.imread(image)
        frames = []
        for index in range(video_length):
            extrinsic = poses[str((index + 3) // 4)]["extrinsic"]
            frames.append(np.roll(picture, round(-20 * extrinsic[0][3]), axis=1))
        return frames
