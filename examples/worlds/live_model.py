"""A live world, which keeps its state between actions. This toy moves a window over the image.

worldgauge generate playworld --world examples/worlds/live_model.py:LiveModel --data DIR --out DIR
"""

import cv2
import numpy as np


class LiveModel:
    fps = 12

    def play(self, start):
        """Yield the first frame. Each `yield` then gives the keys to hold for the next one."""
        image = start.frame()
        height, width = image.shape[:2]
        x, y, zoom = width / 2, height / 2, 1.0
        while True:
            view = np.array([[zoom, 0, width / 2 - zoom * x], [0, zoom, height / 2 - zoom * y]])
            action = yield cv2.warpAffine(image, view, (width, height), borderMode=cv2.BORDER_WRAP)
            forward, right, yaw, pitch = action.intent
            x += (right + 2 * yaw) * width / 200
            y -= pitch * height / 100
            zoom *= 1.01**forward
