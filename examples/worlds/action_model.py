"""An action-conditioned world. This toy treats the first image as a panorama, and slides it.

worldgauge generate wbench --world examples/worlds/action_model.py:ActionModel --data DIR --out DIR
"""

import numpy as np

from worldgauge.worlds.poses import per_frame


class ActionModel:
    fps = 12
    chunk_seconds = 1  # When an agent plays it, it is called this often.

    def from_actions(self, start, actions):
        """Each action has `keys` and `seconds`, and reads as `keyboard` and `mouse` vectors."""
        frame = start.frame()
        step = max(1, frame.shape[1] // 100)
        yield frame
        for action in per_frame(actions, self.fps):
            forward, back, left, right, *_ = action.keyboard
            pitch, yaw = np.sign(action.mouse).astype(int)
            down, across = pitch + forward - back, left - right - yaw
            frame = np.roll(frame, (down * step, across * step), axis=(0, 1))
            yield frame
