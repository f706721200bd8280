"""Loading backbones without the engine, and pictures to try them on."""

from dataclasses import replace
from functools import cache

import av
import numpy as np

from worldgauge.core.backbones import Loading, Located
from worldgauge.core.plugins import load_object
from worldgauge.worlds.sandbox import rollout

_POOL = {}


def load(backbone, *paths, **options):
    """The model, from its own weights or from `paths` in their place."""
    backbone = replace(backbone, options=tuple({**dict(backbone.options), **options}.items()))
    if paths:
        backbone = replace(backbone, located=tuple(Located(path, "test") for path in paths))
    else:
        backbone = backbone.ready()
    return load_object(backbone.loader)(Loading(backbone, "cpu", {} if paths else _POOL))


@cache
def walk(seed=0, perspective="first_person"):
    """Sixteen frames of walking, then sixteen of turning."""
    return rollout(["W", "left"], seed=seed, seconds_per_turn=1, fps=16, perspective=perspective)


def real_clip(public, name):
    model, case = name.split("/")
    with av.open(public / "wbench-clips" / model / "videos" / f"case_{case}_combined.mp4") as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def noisy(frame, sigma, seed=0):
    grain = np.random.default_rng(seed).normal(0, sigma, frame.shape)
    return np.clip(frame + grain, 0, 255).astype(np.uint8)


def run_session(session, frames):
    for frame in frames:
        session.push(frame)
    return session.finish()
