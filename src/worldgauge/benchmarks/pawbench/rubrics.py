"""The user's copy of PAWEval's rubrics: `outcome/<scene>.yaml`, `trustworthiness/<scene>.yaml`."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from worldgauge.benchmarks.pawbench.case import TRUST, Scene
from worldgauge.core.content import Content
from worldgauge.core.entries import Entry, Text
from worldgauge.core.errors import SetupError, describe
from worldgauge.core.files import read_text, validate
from worldgauge.core.names import as_on_disk

log = logging.getLogger("worldgauge")

OUTCOME = "outcome"
_PLACES = ("", "rubrics", "paweval/rubrics", "pawbench/paweval/rubrics")


class _Labels(Entry):
    canonical_labels: list[Text] = Field(min_length=1)
    label_aliases: dict[Text, Text] = Field(default_factory=dict)


@dataclass(frozen=True)
class OutcomeRubric:
    text: str
    """The whole rubric as YAML, unknown keys included."""

    labels: list[str]
    aliases: Mapping[str, str]
    question: str


def find_rubrics(given: Path | None, data: Path) -> Path | None:
    """The folder that holds `outcome/`: the one given or one inside it, or else `data/rubrics`."""
    places = [given / place for place in _PLACES] if given else [data / "rubrics"]
    found = next((place for place in places if (place / OUTCOME).is_dir()), None)
    if given and found is None:
        raise SetupError(
            f"--rubrics {given} has no outcome folder. "
            "Point it at a checkout of PAWBench, or at its pawbench/paweval/rubrics."
        )
    return found


@dataclass(frozen=True)
class Rubrics:
    """One scene's pair. Each is read and checked on first use."""

    folder: Path
    scene: Scene

    @cached_property
    def files(self) -> tuple[Content, ...]:
        return tuple(Content(self._path(axis)) for axis in (OUTCOME, TRUST))

    @cached_property
    def outcome(self) -> OutcomeRubric:
        path, mapping = self._path(OUTCOME), self._read(OUTCOME)
        entry = validate(_Labels, mapping, path)
        labels, counted = entry.canonical_labels, self.scene.labels
        for label in labels:
            if label not in counted:
                raise SetupError(
                    f"{path} has the label {label!r}, and the scene table has only "
                    f"{', '.join(counted)}. Use rubrics and data of the same release."
                )
        for alias, label in entry.label_aliases.items():
            if label not in labels:
                raise SetupError(f"{path} maps {alias!r} to the unlisted label {label!r}. Mend it.")
        if unlisted := [label for label in counted if label not in labels]:
            log.warning("%s lacks %s, which the judge can never name.", path, ", ".join(unlisted))
        question = str(mapping.get("outcome_question") or "")
        return OutcomeRubric(_as_yaml(mapping), labels, entry.label_aliases, question)

    @cached_property
    def trust(self) -> str:
        return _as_yaml(self._read(TRUST))

    def _path(self, axis: str) -> Path:
        return as_on_disk(self.folder / axis / f"{self.scene.id}.yaml")

    def _read(self, axis: str) -> dict[str, Any]:
        path = self._path(axis)
        if not path.is_file():
            cure = "judge outcomes alone with --metrics outcome" if axis == TRUST else "use --cases"
            raise SetupError(f"{path} is missing. Add it, or {cure}.")
        try:
            mapping = yaml.safe_load(read_text(path))
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise SetupError(f"{path} is not valid YAML ({describe(error)}). Mend it.") from None
        named = (
            (mapping.get("axis"), str(mapping.get("scene_id"))) if isinstance(mapping, dict) else ()
        )
        if named != (axis, self.scene.id):
            raise SetupError(f"{path} must have `axis: {axis}` and `scene_id: {self.scene.id}`.")
        return dict(mapping)


def _as_yaml(mapping: dict[str, Any]) -> str:
    return yaml.safe_dump(mapping, sort_keys=False).strip()
