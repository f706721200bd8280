"""Turns a view into a frame: textures, sunlight, haze and entities."""

import itertools

import cv2
import numpy as np
from numpy.typing import NDArray

from worldgauge.core.errors import SetupError
from worldgauge.worlds.sandbox.camera import Vector
from worldgauge.worlds.sandbox.entities import Box
from worldgauge.worlds.sandbox.materials import material_name, surface_of
from worldgauge.worlds.sandbox.mesh import LIGHT_TEXELS_PER_BLOCK, SUN, Mesh, mesh_of
from worldgauge.worlds.sandbox.raster import paint_layers
from worldgauge.worlds.sandbox.scene import Frame, View
from worldgauge.worlds.sandbox.textures import Field, Image, atlas_of, sample

_FARTHEST = 1000.0
_AMBIENT = (0.76, 0.6, 0.7)
_SUNLIGHT = 0.46
_HAZE_PER_BLOCK = 0.005
# A slanted pixel covers a long thin patch. Filtering for all of its length would blur the ground
# away, and for none of it would make the ground shimmer.
_SLANT_BLUR = 0.7
_UNIT_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


def render(view: View) -> Frame:
    """The same view always gives the same frame."""
    if len(view.entities) > 255:
        raise SetupError(f"A view holds at most 255 entities, not {len(view.entities)}.")
    rgb, nearness, surfaces = _draw_blocks(view)
    labels = np.zeros(nearness.shape, dtype=np.uint8)
    for label, entity in enumerate(view.entities, start=1):
        for box in entity.boxes:
            _draw_box(box, label, view, rgb, nearness, labels)
    _soften_outlines(rgb, nearness, surfaces * (labels == 0))
    with np.errstate(divide="ignore"):
        depth = np.reciprocal(nearness)
    return Frame(rgb, depth, labels, tuple(entity.name for entity in view.entities), view.pose)


def _choose(first: Field, *others: tuple[Image, Field]) -> Field:
    """`first`, overwritten by each other image where its mask is set. Far faster than np.where."""
    chosen = first.copy()
    for mask, image in others:
        cv2.copyTo(image, mask, chosen)
    return chosen


def _draw_blocks(view: View) -> tuple[Image, Field, Field]:
    """Colours, nearness (the inverse of depth; zero for the sky) and each pixel's atlas row."""
    lens, rotation, mesh = view.lens, view.pose[:3, :3], mesh_of(view.scene.blocks)
    eye = view.pose[:3, 3] - view.scene.blocks.corner
    rays = lens.rays(rotation)
    (by_x, row_x), (by_y, row_y), (by_z, row_z) = paint_layers(mesh, eye, rotation, lens)
    near_x, near_y, near_z = by_x * rays[0], by_y * rays[1], by_z * rays[2]
    nearness = np.maximum(np.maximum(near_x, near_y), near_z)
    is_x, is_z = ((near == nearness).view(np.uint8) for near in (near_x, near_z))
    is_sky = nearness < 1 / _FARTHEST
    depth = 1 / np.maximum(nearness, 1 / _FARTHEST)
    nearness = np.abs(nearness * ~is_sky)

    x, y, z = (ray * depth + float(start) for ray, start in zip(rays, eye, strict=True))
    facing = _choose(rays[1], (is_x, rays[0]), (is_z, rays[2]))
    footprint = np.log(depth * (1 / lens.focal)) - _SLANT_BLUR * np.log(np.abs(facing) + 1e-4)
    rows = _choose(row_y, (is_x, row_x), (is_z, row_z))
    u, v = _choose(x, (is_x, z)), _choose(z, (is_x | is_z, y))
    rgb = sample(mesh.atlas, rows, u, v, footprint)

    # Faces are numbered twice their axis, plus one if the normal points the negative way.
    face = 2 - 2 * (is_x & ~is_z) + 2 * is_z + (facing > 0).view(np.uint8)
    light = _light(view, mesh, face, x, y, z)
    haze = np.minimum(depth * _HAZE_PER_BLOCK, 0.6)
    light *= 1 - haze
    cv2.multiply(rgb, _to_three_channels(light, 160), rgb, scale=1 / 160)
    haze_channels = [cv2.convertScaleAbs(haze, alpha=level) for level in view.scene.sky.haze]
    cv2.add(rgb, cv2.merge(haze_channels), rgb)
    if is_sky.any():
        cv2.copyTo(view.scene.sky.draw(rotation, lens), is_sky.view(np.uint8), rgb)
    return rgb, nearness, rows


def _to_three_channels(values: Field, scale: float) -> Image:
    grey = cv2.convertScaleAbs(values, alpha=scale)
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), dtype=np.uint8)


def _per_face(face: Image, values: NDArray[np.float64]) -> Field:
    return np.asarray(cv2.LUT(face, np.resize(values, 256).astype(np.float32)), dtype=np.float32)


def _light(view: View, mesh: Mesh, face: Image, x: Field, y: Field, z: Field) -> Field:
    normals = np.kron(np.eye(3), [[1], [-1]])
    # Looking up the light a little off each face keeps a block out of its own shadow.
    row, column = (
        position * LIGHT_TEXELS_PER_BLOCK + _per_face(face, normals[:, axis] * 0.6 - 0.5)
        for axis, position in ((0, x), (2, z))
    )
    shade, mottle = (
        cv2.remap(image, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for image in (mesh.shadow_heights, _with_entity_shadows(view, mesh))
    )
    light: Field = np.clip((y - shade) * 1.2 + 1, 0, 1)
    light *= _per_face(face, _SUNLIGHT * np.maximum(normals @ SUN, 0))
    light += _per_face(face, np.repeat(_AMBIENT, 2))
    light *= mottle
    return light


def _with_entity_shadows(view: View, mesh: Mesh) -> Field:
    """A soft spot under each entity shows where it stands."""
    mottle = mesh.mottle.copy() if view.entities else mesh.mottle
    for entity in (entity for entity in view.entities if entity.boxes):
        largest = max(entity.boxes, key=lambda box: box.size[0] * box.size[1] * box.size[2])
        x, _, z = (largest.centre - view.scene.blocks.corner) * LIGHT_TEXELS_PER_BLOCK - 0.5
        radius = 0.7 * LIGHT_TEXELS_PER_BLOCK * max(largest.size[0], largest.size[2], 0.3)
        rows, columns = (
            np.arange(max(int(centre - 3 * radius), 0), min(int(centre + 3 * radius) + 2, size))
            for centre, size in zip((x, z), mottle.shape, strict=True)
        )
        squared = (rows[:, None] - x) ** 2 + (columns - z) ** 2
        mottle[np.ix_(rows, columns)] *= 1 - 0.4 * np.exp(-squared / radius**2)
    return mottle


def _window(box: Box, view: View) -> tuple[slice, slice] | None:
    """The rows and columns that a box may cover."""
    corners = (_UNIT_CORNERS * box.size) @ box.rotation.T + box.centre
    local = (corners - view.pose[:3, 3]) @ view.pose[:3, :3]
    if (local @ view.lens.frustum().T <= 0).all(axis=0).any():
        return None
    if local[:, 2].min() < 1e-3:
        return slice(None), slice(None)
    pixels = view.lens.project(corners, view.pose)[:, :2]
    left, top = np.maximum(np.ceil(pixels.min(axis=0)), 0).astype(int)
    right, bottom = np.maximum(pixels.max(axis=0) + 1, 0).astype(int)
    return slice(top, bottom), slice(left, right)


def _draw_box(box: Box, label: int, view: View, rgb: Image, nearness: Field, labels: Image) -> None:
    window = _window(box, view)
    if window is None or not nearness[window].size:
        return
    eye: Vector = (view.pose[:3, 3] - box.centre) @ box.rotation
    half = np.array(box.size) / 2
    rays = view.lens.rays(box.rotation.T @ view.pose[:3, :3], *window)
    atlas = atlas_of((surface_of(material_name(box.material)),))
    for axis, across, up in ((0, 2, 1), (1, 0, 2), (2, 0, 1)):
        if abs(eye[axis]) <= half[axis]:
            continue
        side = np.sign(eye[axis])
        near = rays[axis] * float(1 / (side * half[axis] - eye[axis]))
        depth = 1 / np.maximum(near, 1 / _FARTHEST)
        u, v = (rays[i] * depth + float(eye[i] + half[i]) for i in (across, up))
        seen = (near > nearness[window]) & (u >= 0) & (v >= 0)
        seen &= (u <= box.size[across]) & (v <= box.size[up])
        if not seen.any():
            continue
        texture = sample(atlas, 0.0, u, v, np.log(depth * (1.3 / view.lens.focal)))
        light = 0.74 + 0.4 * max(side * box.rotation[:, axis] @ SUN, 0)
        tinted = cv2.transform(texture, np.diag(box.colour) * (light / 255))
        np.copyto(rgb[window], tinted, where=seen[..., None])
        np.copyto(nearness[window], near, where=seen)
        labels[window][seen] = label


def _soften_outlines(rgb: Image, nearness: Field, surfaces: Field) -> None:
    """Nearness is linear across a flat face, so its Laplacian marks the jagged edges."""
    is_edge = np.abs(cv2.Laplacian(nearness, cv2.CV_32F)) > 0.002 * nearness
    is_edge |= cv2.Laplacian(surfaces, cv2.CV_32F) != 0
    cv2.copyTo(cv2.GaussianBlur(rgb, (3, 3), 0), is_edge.view(np.uint8), rgb)
