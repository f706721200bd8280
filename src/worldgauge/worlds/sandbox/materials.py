"""What each named material looks like. Any name works: unknown ones get a colour of their own."""

import zlib
from dataclasses import dataclass
from typing import Literal

Colour = tuple[float, float, float]
Pattern = Literal["ground", "rock", "bricks", "planks", "bark", "leaves", "cloth", "plain"]

AIR = "air"

COLOURS: dict[str, Colour] = {
    "light_blue": (92, 176, 228),
    "light_gray": (165, 165, 160),
    "white": (236, 236, 230),
    "gray": (92, 96, 100),
    "black": (38, 38, 44),
    "brown": (120, 78, 46),
    "red": (200, 48, 42),
    "orange": (238, 128, 32),
    "yellow": (246, 204, 48),
    "lime": (126, 196, 44),
    "green": (58, 138, 58),
    "cyan": (32, 154, 164),
    "blue": (48, 80, 196),
    "purple": (128, 58, 178),
    "magenta": (198, 72, 184),
    "pink": (240, 146, 178),
}


@dataclass(frozen=True)
class Surface:
    """A pattern in a main colour, with patches of an accent colour."""

    pattern: Pattern
    colour: Colour
    accent: Colour | None = None


_SURFACES = {
    "plain": Surface("plain", (240, 240, 240)),
    "grass_block": Surface("ground", (92, 150, 58), (158, 176, 72)),
    "dry_grass": Surface("ground", (170, 146, 66), (176, 98, 48)),
    "dirt": Surface("ground", (134, 96, 64), (104, 78, 58)),
    "sand": Surface("ground", (214, 188, 132), (190, 148, 98)),
    "snow_block": Surface("ground", (208, 214, 224), (160, 180, 208)),
    "water": Surface("ground", (52, 118, 190), (92, 170, 214)),
    "gravel": Surface("rock", (158, 148, 134), (186, 166, 136)),
    "stone": Surface("rock", (136, 136, 140), (112, 118, 116)),
    "cobblestone": Surface("rock", (128, 128, 128), (104, 126, 96)),
    "tuff": Surface("rock", (112, 114, 104), (140, 138, 122)),
    "clay": Surface("cloth", (160, 168, 184)),
    "terracotta": Surface("rock", (182, 106, 70), (206, 144, 96)),
    "bricks": Surface("bricks", (172, 84, 62), (136, 70, 60)),
    "stone_bricks": Surface("bricks", (156, 154, 150), (120, 132, 118)),
    "sandstone": Surface("bricks", (222, 196, 138), (200, 164, 110)),
    "quartz_block": Surface("bricks", (232, 228, 218), (206, 202, 198)),
    "gold_block": Surface("cloth", (250, 204, 62)),
    "oak_planks": Surface("planks", (182, 142, 86)),
    "spruce_planks": Surface("planks", (118, 84, 52)),
    "glass": Surface("cloth", (70, 112, 150), (150, 196, 220)),
    "oak_leaves": Surface("leaves", (52, 118, 44), (104, 156, 52)),
    "spruce_leaves": Surface("leaves", (38, 88, 62), (70, 118, 86)),
    "cherry_leaves": Surface("leaves", (232, 150, 182), (248, 204, 216)),
    "maple_leaves": Surface("leaves", (204, 76, 36), (236, 160, 44)),
}
_FAMILIES = {
    "leaves": "oak_leaves",
    "planks": "oak_planks",
    "brick": "stone_bricks",
    "glass": "glass",
    "stone": "stone",
}
_SIDES = {"grass_block": "dirt", "dry_grass": "dirt"}


def material_name(name: str) -> str:
    """`minecraft:oak_log[axis=y]` and `oak_log` are the same material."""
    return name.rpartition(":")[2].partition("[")[0].strip().lower()


def surface_of(material: str, *, top: bool = False) -> Surface:
    name = material if top else _SIDES.get(material, material)
    if name in _SURFACES:
        return _SURFACES[name]
    for dye, colour in COLOURS.items():
        if name.startswith(f"{dye}_"):
            return Surface("bricks" if "brick" in name else "cloth", colour)
    if name.endswith(("_log", "_wood")):
        return Surface("bark", (108, 80, 50))
    for word, relative in _FAMILIES.items():
        if word in name:
            return _SURFACES[relative]
    red, green, blue = (60 + byte * 0.65 for byte in zlib.crc32(name.encode()).to_bytes(4)[:3])
    return Surface("rock", (red, green, blue))
