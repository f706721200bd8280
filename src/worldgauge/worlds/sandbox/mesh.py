"""What the renderer derives from the blocks once per edit: merged faces and a map of shadows."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from numpy.typing import NDArray

from worldgauge.worlds.sandbox.blocks import Blocks
from worldgauge.worlds.sandbox.materials import surface_of
from worldgauge.worlds.sandbox.textures import STRIP_HEIGHT, Field, Image, atlas_of, smooth_noise

SUN = np.array([0.5, 0.8, -0.33]) / np.linalg.norm([0.5, 0.8, -0.33])
LIGHT_TEXELS_PER_BLOCK = 4


@dataclass(frozen=True)
class Mesh:
    """Rectangles that cover the exposed faces, in coordinates relative to the grid's corner."""

    corners: NDArray[np.float64]
    """(N, 4, 3), in order round each rectangle."""
    axes: NDArray[np.int64]
    signs: NDArray[np.int64]
    """The outward normal is `signs` along `axes`."""
    planes: NDArray[np.float64]
    atlas_rows: NDArray[np.int64]
    atlas: Image
    shadow_heights: Field
    """Seen from above (x down the rows, z along them): the height below which there is shade."""
    mottle: Field
    """Slow changes of brightness over the same map, so that no two places look alike."""


_MESHES: WeakKeyDictionary[Blocks, tuple[int, Mesh]] = WeakKeyDictionary()


def mesh_of(blocks: Blocks) -> Mesh:
    known = _MESHES.get(blocks)
    if known is None or known[0] != blocks.version:
        known = _MESHES[blocks] = (blocks.version, _build(blocks))
    return known[1]


def _build(blocks: Blocks) -> Mesh:
    looks = [[surface_of(name, top=top) for name in blocks.materials] for top in (False, True)]
    surfaces = tuple(dict.fromkeys(looks[0] + looks[1]))
    rows = STRIP_HEIGHT * np.array([[surfaces.index(look) for look in side] for side in looks])
    empty = np.pad(blocks.grid == 0, 1, constant_values=True)
    parts = []
    for axis in range(3):
        for sign in (-1, 1):
            beyond = [slice(1, -1)] * 3
            beyond[axis] = slice(2, None) if sign > 0 else slice(None, -2)
            corners, materials = _rectangles(blocks.grid * empty[tuple(beyond)], axis)
            corners[..., axis] += sign > 0
            is_top = int(axis == 1 and sign > 0)
            labels = np.full((2, len(corners)), [[axis], [sign]])
            parts.append((corners, *labels, corners[:, 0, axis], rows[is_top, materials]))
    corners, axes, signs, planes, atlas_rows = map(np.concatenate, zip(*parts, strict=True))
    shadows = _shadow_heights(blocks)
    noise = smooth_noise(np.random.default_rng(0), max(shadows.shape) // 14 + 1, max(shadows.shape))
    mottle = 1 + 0.045 * noise[: shadows.shape[0], : shadows.shape[1]]
    return Mesh(corners, axes, signs, planes, atlas_rows, atlas_of(surfaces), shadows, mottle)


def _rectangles(
    faces: NDArray[np.uint8], axis: int
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """Merge faces of one material into runs, then equal runs of neighbouring rows."""
    order = [axis, *(other for other in range(3) if other != axis)]
    padded = np.pad(faces.transpose(order), ((0, 0), (0, 0), (1, 1)))
    flat = padded.ravel()
    changes = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    is_start = flat[changes[:-1]] > 0
    first, length = changes[:-1][is_start], np.diff(changes)[is_start]
    plane, row, column = np.unravel_index(first, padded.shape)
    runs = np.stack([row, plane, column - 1, length, flat[first]])
    runs = runs[:, np.lexsort(runs)]
    is_new = (np.diff(runs, prepend=-2) != [[1], [0], [0], [0], [0]]).any(axis=0)
    heads = np.flatnonzero(is_new)
    row, plane, column, length, material = runs[:, heads]
    last_row, last_column = row + np.diff(heads, append=runs.shape[1]), column + length
    corners = np.empty((len(heads), 4, 3))
    corners[..., order[0]] = plane[:, None]
    corners[..., order[1]] = np.stack([row, row, last_row, last_row], axis=1)
    corners[..., order[2]] = np.stack([column, last_column, last_column, column], axis=1)
    return corners, material.astype(np.uint8)


def _shadow_heights(blocks: Blocks) -> Field:
    """Slide the map of column heights away from the sun, sinking as the light does."""
    levels = np.arange(1, blocks.grid.shape[1] + 1, dtype=np.int16)[:, None]
    heights = ((blocks.grid > 0) * levels).max(axis=1).astype(np.float32)
    shade: Field = heights.repeat(LIGHT_TEXELS_PER_BLOCK, 0).repeat(LIGHT_TEXELS_PER_BLOCK, 1)
    for texels in 2 ** np.arange(6):
        down, across = np.round(-SUN[[0, 2]] / SUN[0] * texels)
        shift = np.array([[1, 0, across], [0, 1, down]])
        moved = cv2.warpAffine(shade, shift, shade.shape[::-1], flags=cv2.INTER_NEAREST)
        sinks = float(texels / LIGHT_TEXELS_PER_BLOCK * SUN[1] / SUN[0])
        shade = np.maximum(shade, moved - sinks)
    return shade
