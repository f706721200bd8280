"""Finding the answer in what a model wrote. Nothing here supplies a value that is not there."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

_THOUGHT = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_THOUGHT_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])', re.DOTALL)
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*"|[{}]', re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*["}]')
_EMPHASIS = re.compile(r"```\w*|[*`]+|(?<!\w)_+|_+(?!\w)")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w|\.\d)")
_OUT_OF = re.compile(r"(?<=\d)\s*(?:/|out of)\s*\d+", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|unable|neither)\b|n['\u2019]t\b", re.IGNORECASE)
_LIST_JOINER = r"\s*(?:/|\||-|\u2013|\bor\b|\bto\b)\s*"


def without_thinking(text: str) -> str:
    """Drop `<think>` blocks. A chat template may have opened one, leaving only its closing tag."""
    return _THOUGHT_END.split(_THOUGHT.sub("", text))[-1].strip()


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Each JSON object in the text, in order, whatever prose or fences surround it.

    Objects inside a complete object follow it, since some models wrap their answer. Those inside
    an object that never closes are fragments of a broken reply, and are left out.
    """
    for start in _OBJECT_START.finditer(text):
        end = _closing_brace(text, start.start())
        if end is None:
            return
        source = _STRING_OR_TRAILING_COMMA.sub(lambda m: m[1] or "", text[start.start() : end])
        try:
            yield json.loads(source, strict=False)
        except (ValueError, RecursionError):
            continue


def _closing_brace(text: str, start: int) -> int | None:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return None


def plain(text: str) -> str:
    """The text without Markdown emphasis and code fences."""
    return _EMPHASIS.sub("", text).strip()


def labelled_values(text: str, labels: Iterable[str]) -> list[tuple[str, str]]:
    """The `Label: value` entries of a reply, in order, each under its name in `labels`.

    Case, emphasis, bullets and spaces for underscores are ignored. A value runs to the next label,
    which starts a line or a sentence.
    """
    names = {_fold(label): label for label in labels}
    longest_first = sorted(names, key=len, reverse=True)
    spellings = "|".join(re.escape(name).replace("_", "[ _]") for name in longest_first)
    opening = r"(?:^[ \t>#-]*(?:\d+[.)] *)?|(?<=[.!?;,|]) +)(?:(?:final|my|the) )??"
    pattern = rf"{opening}({spellings})[ \t]*(?:[:\uff1a=]|$)"
    pieces = re.split(pattern, plain(text), flags=re.IGNORECASE | re.MULTILINE)
    return [
        (names[_fold(label)], value.strip())
        for label, value in zip(pieces[1::2], pieces[2::2], strict=True)
    ]


def text_after(text: str, label: str) -> str | None:
    """What follows the last mention of a label in running text, as in `the answer is no`."""
    spelling = re.escape(_fold(label)).replace("_", "[ _]")
    pieces = re.split(rf"\b{spelling}\b(?: is| of)?[:\s]+", plain(text), flags=re.IGNORECASE)
    return pieces[-1] if len(pieces) > 1 else None


def leading_choice(value: str, choices: Iterable[str]) -> str | None:
    """The choice that a value begins with. An echo of the options (`yes or no`) is no choice."""
    names = {choice.casefold(): choice for choice in choices}
    options = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    match = re.match(rf"\W*({options})(?!\w)({_LIST_JOINER}(?:{options})(?!\w))?", value.casefold())
    return names[match[1]] if match and not match[2] else None


def leading_number(value: str) -> str | None:
    """The number that a value begins with, as in `4/5` or `4 points`. A range is no number."""
    match = re.match(rf"[\s\[(<\"']*({_NUMBER.pattern})({_LIST_JOINER}\d)?", _OUT_OF.sub("", value))
    return match[1] if match and not match[2] else None


def only_number(text: str) -> str | None:
    """The number that ends a sentence such as `I give it 2`, if there is no other."""
    text = _OUT_OF.sub("", text).rstrip(".! \n")
    numbers = _NUMBER.findall(text)
    if len(numbers) == 1 and text.endswith(numbers[0]) and not _NEGATION.search(text):
        return str(numbers[0])
    return None


def only_choice(text: str, choices: Iterable[str]) -> str | None:
    """The choice that an unlabelled reply opens with, set apart from what follows by punctuation.

    `No, it stays` gives `no`. `No video was attached` gives nothing.
    """
    choices = list(choices)
    clause = re.split(r"[.,;:!\n(\u2014]| - ", text, maxsplit=1)[0].strip("\"'[] ")
    return next((choice for choice in choices if choice.casefold() == clause.casefold()), None)


def _fold(label: str) -> str:
    return label.lower().replace(" ", "_")
