"""Procedural textures that tile, and the mip-mapped atlas that the renderer samples."""

import zlib
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from worldgauge.worlds.sandbox.materials import Surface

Field = NDArray[np.float32]
Image = NDArray[np.uint8]

TEXELS_PER_BLOCK = 32
BLOCKS_PER_TILE = 8
TILE = TEXELS_PER_BLOCK * BLOCKS_PER_TILE
STRIP_HEIGHT = TILE + 2

# Levels a third of an octave apart hide their seams, so one bilinear lookup is enough.
_LEVELS_PER_OCTAVE = 3
_SIZES = np.round(TILE * 0.5 ** (np.arange(19) / _LEVELS_PER_OCTAVE)).astype(int)
_LEFTS = np.cumsum(_SIZES + 2) - _SIZES - 2
_LEVEL = np.minimum(np.arange(256), len(_SIZES) - 1)
_SIZE_TABLE = _SIZES[_LEVEL].astype(np.float32)
_LEFT_TABLE = (_LEFTS[_LEVEL] + 0.5).astype(np.float32)


def smooth_noise(rng: np.random.Generator, cells: int, size: int = TILE) -> Field:
    """A tiling square of noise with `cells` bumps a side, about zero and of unit spread."""
    coarse = np.pad(rng.standard_normal((cells, cells), dtype=np.float32), 2, mode="wrap")
    margin = round(2 * size / cells)
    fine = cv2.resize(coarse, (size + 2 * margin,) * 2, interpolation=cv2.INTER_CUBIC)
    return np.asarray(fine[margin : margin + size, margin : margin + size], dtype=np.float32)


def _patches(rng: np.random.Generator, width: int, height: int) -> Field:
    """Rectangles of one random value each: their corners are what trackers hold on to."""
    values = rng.standard_normal((TILE // height, TILE // width), dtype=np.float32)
    return values.repeat(height, axis=0).repeat(width, axis=1)


def _courses(rng: np.random.Generator, width: int, height: int, joint: float) -> Field:
    """Staggered rows of bricks or boards."""
    relief = 0.11 * _patches(rng, width, height)
    relief[::height] = relief[:, ::width] = joint
    rows = relief.reshape(-1, height, TILE)
    rows[1::2] = np.roll(rows[1::2], width // 2, axis=2)
    return relief


def _relief(surface: Surface, rng: np.random.Generator) -> Field:
    """Relative brightness, about zero."""
    grain = 0.035 * _patches(rng, 2, 2)
    match surface.pattern:
        case "ground":
            tufts = _patches(rng, 8, 8)
            grain += 0.05 * _patches(rng, 4, 4) + 0.04 * _patches(rng, 16, 16)
            grain += 0.09 * tufts * (np.abs(tufts) > 1.3) + 0.04 * _patches(rng, 32, 32)
        case "rock":
            grain += _courses(rng, 16, 16, -0.22) + 0.05 * _patches(rng, 4, 4)
        case "bricks":
            grain += _courses(rng, 16, 8, -0.3) + 0.04 * _patches(rng, 32, 16)
        case "planks":
            grain += _courses(rng, 32, 8, -0.35) + 0.04 * _patches(rng, 16, 2)
        case "bark":
            grain += 0.14 * _patches(rng, 4, 16) + 0.06 * _patches(rng, 2, 8)
        case "leaves":
            grain += 0.15 * _patches(rng, 4, 4) + 0.12 * _patches(rng, 8, 8)
            grain += 0.07 * _patches(rng, 16, 16)
        case "cloth":
            grain += 0.045 * _patches(rng, 8, 8) + 0.04 * _patches(rng, 32, 32)
            # An outline lets a viewer count the blocks.
            for edge in (0, TEXELS_PER_BLOCK - 1):
                grain[edge::TEXELS_PER_BLOCK] = grain[:, edge::TEXELS_PER_BLOCK] = -0.2
        case "plain":
            grain += 0.03 * _patches(rng, 4, 4)
    return grain


@lru_cache(maxsize=128)
def _mip_strip(surface: Surface) -> Image:
    """Every level of a surface's texture side by side, each with a wrapped border."""
    rng = np.random.default_rng(zlib.crc32(repr(surface).encode()))
    colour = np.array(surface.colour, dtype=np.float32)
    if surface.accent is not None:
        share = 0.3 + 0.22 * smooth_noise(rng, 8) + 0.2 * _patches(rng, 8, 8)
        colour = colour + share.clip(0, 1)[..., None] * (np.array(surface.accent) - colour)
    tile = (colour * (1 + _relief(surface, rng))[..., None]).clip(0, 255).astype(np.uint8)
    strip = np.zeros((STRIP_HEIGHT, _LEFTS[-1] + _SIZES[-1] + 2, 3), dtype=np.uint8)
    for size, left in zip(_SIZES, _LEFTS, strict=True):
        level = cv2.resize(tile, (size, size), interpolation=cv2.INTER_AREA)
        level = cv2.copyMakeBorder(level, 2, 2, 2, 2, cv2.BORDER_WRAP)
        level = cv2.GaussianBlur(level, (3, 3), 0.5)
        strip[: size + 2, left : left + size + 2] = level[1:-1, 1:-1]
    return strip


@lru_cache(maxsize=6)
def atlas_of(surfaces: tuple[Surface, ...]) -> Image:
    """The surfaces' strips, stacked: surface i starts at row `i * STRIP_HEIGHT`."""
    return np.concatenate([_mip_strip(surface) for surface in surfaces])


def sample(atlas: Image, top: Field | float, u: Field, v: Field, log_footprint: Field) -> Image:
    """Colours at (u, v), in blocks, for pixels that each cover `exp(log_footprint)` blocks."""
    per_log = _LEVELS_PER_OCTAVE / np.log(2)
    levels = np.maximum(log_footprint + np.float32(np.log(TEXELS_PER_BLOCK)), 0)
    level = cv2.convertScaleAbs(levels, alpha=per_log)
    size = cv2.LUT(level, _SIZE_TABLE)
    column, row = u * (1 / BLOCKS_PER_TILE), v * (-1 / BLOCKS_PER_TILE)
    for coordinate in (column, row):
        coordinate -= np.floor(coordinate)
        coordinate *= size
    column += cv2.LUT(level, _LEFT_TABLE)
    row += top
    row += 0.5
    return np.asarray(cv2.remap(atlas, column, row, cv2.INTER_LINEAR), dtype=np.uint8)
