"""A question that any judge that sees its frames can answer, with balanced and known answers."""

from typing import Literal

import numpy as np

from worldgauge.judges.answers import JsonAnswer
from worldgauge.video.images import to_jpeg
from worldgauge.worlds.sandbox import COLOURS, Box, Entity, Lens, Session, landscape, turn

SMALL_JUDGE = "local/HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
QUESTION = 'What colour is the large cube? Reply as JSON: {"colour": "..."}'


class CubeColour(JsonAnswer):
    colour: Literal["red", "blue"]


def cube_picture(seed):
    """A sandbox landscape with a cube in it, as a JPEG, and the cube's colour."""
    colour = ("red", "blue")[seed % 2]
    random = np.random.default_rng(seed)
    scene = landscape(seed)
    centre = np.add(scene.spawn, (random.uniform(-1, 1), 0.9, random.uniform(3.5, 5)))
    box = Box(centre, (1.8, 1.8, 1.8), COLOURS[colour], turn(1, random.uniform(0, 90)))
    session = Session(scene, lens=Lens(384, 256), props=[lambda _: Entity("cube", (box,))])
    return to_jpeg(next(iter(session.play([""], 1))).rgb, 90), colour
