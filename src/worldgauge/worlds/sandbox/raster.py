"""Which block face each pixel sees.

Faces that share a normal axis are parallel, so painting them far to near is always right. That
gives three layers, and the nearest of the three at each pixel is an exact depth buffer, with
OpenCV's polygon fill doing the work that a GPU would.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from worldgauge.worlds.sandbox.camera import Lens, Vector
from worldgauge.worlds.sandbox.mesh import Mesh
from worldgauge.worlds.sandbox.textures import Field

_SUBPIXEL_BITS = 6
_CLIP_MARGIN_PX = 60


def paint_layers(
    mesh: Mesh, eye: Vector, rotation: NDArray[np.float64], lens: Lens
) -> list[tuple[Field, Field]]:
    """For each axis, two images: 1 / (plane - eye) of the nearest face, and its atlas row."""
    offsets = mesh.planes - eye[mesh.axes]
    faces = np.flatnonzero(offsets * mesh.signs < -1e-6)
    local = (mesh.corners[faces].reshape(-1, 3) - eye) @ rotation
    inside = (lens.frustum(1) @ local.T > 0).reshape(4, -1, 4)
    in_view = (inside[..., 0] | inside[..., 1] | inside[..., 2] | inside[..., 3]).all(axis=0)
    faces, quads = faces[in_view], local.reshape(-1, 4, 3)[in_view]

    # A face seen edge-on has no usable depth at the pixels that its outline touches.
    is_wide = np.abs(offsets[faces]) * lens.focal > 0.7 * quads[..., 2].min(axis=1)
    faces, quads = faces[is_wide], quads[is_wide]

    sides = lens.frustum(_CLIP_MARGIN_PX)
    overhangs = (quads @ sides.T <= 0).any(axis=(1, 2))
    clipped, survives = _clip(quads[overhangs], sides)
    outlines = [*_to_pixels(quads[~overhangs], lens), *_to_pixels(clipped[survives], lens)]
    faces = np.concatenate([faces[~overhangs], faces[overhangs][survives]])

    layers = [np.zeros((lens.height, lens.width, 2), dtype=np.float32) for _ in range(3)]
    values = np.stack([1 / offsets[faces], mesh.atlas_rows[faces]], axis=1).tolist()
    axes = mesh.axes[faces].tolist()
    for i in np.argsort(-np.abs(offsets[faces]), kind="stable").tolist():
        cv2.fillConvexPoly(layers[axes[i]], outlines[i], values[i], cv2.LINE_8, _SUBPIXEL_BITS)
    return [(layer[..., 0], layer[..., 1]) for layer in layers]


def _to_pixels(polygons: NDArray[np.float64], lens: Lens) -> NDArray[np.int32]:
    pixels = polygons[..., :2] / polygons[..., 2:] * lens.focal + lens.intrinsics[:2, 2]
    return np.rint(pixels * (1 << _SUBPIXEL_BITS)).astype(np.int32)


def _clip(
    polygons: NDArray[np.float64], sides: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Sutherland-Hodgman on all polygons at once; short ones repeat their last vertex."""
    rows = np.arange(len(polygons))[:, None]
    survives = np.ones(len(polygons), dtype=bool)
    for normal in sides:
        count = polygons.shape[1]
        following = (np.arange(count) + 1) % count
        here = polygons @ normal
        there = here[:, following]
        crosses = (here > 0) != (there > 0)
        share = here / np.where(crosses, here - there, 1)
        crossings = polygons + share[..., None] * (polygons[:, following] - polygons)
        candidates = np.stack([polygons, crossings], axis=2).reshape(-1, 2 * count, 3)
        keep = np.stack([here > 0, crosses], axis=2).reshape(-1, 2 * count)
        kept = keep.sum(axis=1, keepdims=True)
        survives &= kept[:, 0] >= 3
        order = np.argsort(~keep, axis=1, kind="stable")
        polygons = candidates[rows, order[rows, np.minimum(np.arange(count + 1), kept - 1)]]
    return polygons, survives
