"""Navigation in words, for worlds that take only text."""

from worldgauge.worlds.navigation import Action, Intent, Perspective

_WAYS = {
    (1, 0): "straight ahead",
    (-1, 0): "straight backwards",
    (0, 1): "sideways to the right",
    (0, -1): "sideways to the left",
    (1, 1): "diagonally ahead and to the right",
    (1, -1): "diagonally ahead and to the left",
    (-1, 1): "diagonally backwards and to the right",
    (-1, -1): "diagonally backwards and to the left",
}
_PANS = {1: "pans to the right", -1: "pans to the left"}
_TILTS = {1: "tilts upwards", -1: "tilts downwards"}
_ORBITS = {1: "circles the subject clockwise", -1: "circles the subject anticlockwise"}
_CRANES = {1: "sinks and looks up at the subject", -1: "rises and looks down on the subject"}
_DEEDS = {"space": "jumps, or climbs what is ahead", "E": "handles the thing that is ahead"}


def describe(action: Action, perspective: Perspective) -> str:
    first_person = perspective == "first_person"
    motion = _first_person(action.intent) if first_person else _third_person(action.intent)
    actor = "The viewer" if first_person else "The subject"
    deeds = [f"{actor} {deed}." for key, deed in _DEEDS.items() if key in action.keys]
    still = "The camera stays where it is, and the scene carries on."
    return " ".join(filter(None, (motion, *deeds))) or still


def _first_person(intent: Intent) -> str:
    way = _WAYS.get((intent.forward, intent.right))
    turns = " and ".join(filter(None, (_PANS.get(intent.yaw), _TILTS.get(intent.pitch))))
    if way and turns:
        return f"The camera travels {way} at a steady pace while it {turns}."
    if way:
        return f"The camera travels {way} at a steady pace, without turning."
    return turns and f"The camera {turns} at a steady pace, without leaving its spot."


def _third_person(intent: Intent) -> str:
    way = _WAYS.get((intent.forward, intent.right))
    turns = " and ".join(filter(None, (_ORBITS.get(intent.yaw), _CRANES.get(intent.pitch))))
    if way and turns:
        return f"The subject moves {way}. The camera keeps up, and meanwhile {turns}."
    if way:
        return f"The subject moves {way}. The camera keeps up at the same distance."
    return turns and f"The subject stays in place. The camera {turns}."
