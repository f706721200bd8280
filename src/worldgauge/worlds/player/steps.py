"""PlayWorld's two ways of writing a plan: `hold(W,1800ms)` steps, and `w*4 -> s*4` actions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from worldgauge.core.errors import SetupError
from worldgauge.worlds.navigation import KEYS, read_keys

UNIT_MS = 450
"""How long one count of a plan lasts in the dataset."""

LONGEST_MS = 600_000
TURNS = ("left", "right", "up", "down")

_OWN_SPELLINGS = {"u": "up", "j": "down"}
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_DURATION = rf"(?P<amount>{_NUMBER})(?P<unit>ms|s)"
_TIMED = (
    re.compile(rf"hold\((?P<keys>.+),{_DURATION}\)"),
    re.compile(rf"wait\({_DURATION}\)"),
    re.compile(rf"wait:(?P<amount>{_NUMBER})"),
    re.compile(rf"(?P<keys>[^*]+)\*{_DURATION}"),
)
_REPEATED = re.compile(r"(.+)\*(\d{1,6})")


class BadStep(ValueError):
    """Text that is not a step. The message says which part, and what is allowed."""


@dataclass(frozen=True)
class Step:
    """Keys held together for `ms`, `repeats` times over. With no keys it is a wait."""

    keys: tuple[str, ...]
    ms: int
    repeats: int = 1

    @property
    def kind(self) -> str:
        return "hold" if self.keys else "wait"

    @property
    def total_ms(self) -> int:
        return self.ms * self.repeats

    @property
    def turns(self) -> bool:
        return any(key in TURNS for key in self.keys)

    def merged(self) -> "Step":
        """The repeats as one long step."""
        return Step(self.keys, self.total_ms)

    def __str__(self) -> str:
        keys = "+".join(self.keys).upper()
        once = f"hold({keys},{self.ms}ms)" if self.keys else f"wait({self.ms}ms)"
        return once if self.repeats == 1 else f"{once}*{self.repeats}"


def parse_key(name: str) -> str:
    """One of `KEYS`, from any of its spellings: `w`, `KeyW`, `→`, `interact(jump)` ..."""
    name = name.strip().lower()
    if interaction := re.fullmatch(r"interact(?:\((.*)\))?", name):
        return "space" if re.search("jump|climb", interaction[1] or "") else "E"
    try:
        (key,) = read_keys([_OWN_SPELLINGS.get(name, name)])
    except (SetupError, ValueError):
        raise BadStep(f"{name!r} is not a key: use {', '.join(KEYS)}") from None
    return key


def parse_step(text: str, unit_ms: int = UNIT_MS) -> Step:
    """A step in any spelling: `hold(W+RIGHT,900ms)`, `wait(2s)`, `wait:2`, `w*3`, `d*2.5s`, `a`.

    One that states no time lasts `unit_ms`, and `*n` repeats it.
    """
    body, repeats = "".join(text.lower().split()), 1
    if repeated := _REPEATED.fullmatch(body):
        body, repeats = repeated[1], int(repeated[2])
    parts = {"keys": body, "amount": str(unit_ms), "unit": "ms"}
    for form in _TIMED:
        if timed := form.fullmatch(body):
            parts = {"keys": "wait", "unit": "s"} | timed.groupdict()
            break
    try:
        names = [] if parts["keys"] == "wait" else re.split(r"[+&]", parts["keys"])
        keys = tuple(dict.fromkeys(map(parse_key, names)))
    except BadStep as problem:
        raise BadStep(f"{text!r} is not a step such as hold(W,900ms) ({problem})") from None
    step = Step(
        keys, round(float(parts["amount"]) * (1000 if parts["unit"] == "s" else 1)), repeats
    )
    if not 0 < step.total_ms <= LONGEST_MS:
        raise BadStep(f"{text!r} must last more than 0 and at most {LONGEST_MS // 1000} s")
    return step


def parse_steps(texts: Iterable[str], unit_ms: int = UNIT_MS) -> tuple[Step, ...]:
    return tuple(parse_step(text, unit_ms) for text in texts if text.strip())


def parse_action(action: str, unit_ms: int = UNIT_MS) -> tuple[Step, ...]:
    """`w*4 -> →*2`. Each count is one repeat of `unit_ms`."""
    return parse_steps(action.split("->"), unit_ms)


def each_repeat(steps: Iterable[Step]) -> list[Step]:
    return [Step(step.keys, step.ms) for step in steps for _ in range(step.repeats)]
