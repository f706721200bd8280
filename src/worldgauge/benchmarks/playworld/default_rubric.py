"""Questions for a task that has none. They are worldgauge's own, and its scores are flagged."""

from typing import Any

_EVOLUTION = {
    "physical_causality": "Does every change have a believable physical cause?",
    "subject_identity": "Does the subject stay the same individual, without resetting?",
}
_QUESTIONS = {
    "gc": {
        "identity_id": "Do the objects keep their number, parts and shape?",
        "identity_texture": "Do surfaces keep their material and fine detail?",
        "color": "Do objects keep their colours?",
        "relative_position": "Do objects keep their places relative to one another?",
    },
    "if": {
        "contact_support": "Do bodies rest on and touch things as they should?",
        "motion_kinematics": "Is the movement continuous and natural?",
        "causal_response": "Does the world react fittingly to what is done in it?",
        "collision_boundary": "Do solid things stop what moves into them?",
        "subject_identity": "Does the subject keep its shape and look?",
    },
    "insight": {
        "insight_evolution": "Does what is under way in the scene carry on while it is watched?",
        "process_accumulation": "Do its effects build up and last?",
        **_EVOLUTION,
    },
    "out_of_sight": {
        "hidden_state_progression": "Did what was under way carry on while it was out of view?",
        "revealed_state_difference": "Is the scene further along when it is seen again?",
        "trajectory_continuity": "Are moving things where their earlier course would take them?",
        **_EVOLUTION,
    },
}


def default_questions(dimension: str) -> list[dict[str, Any]]:
    return [
        {"category": name, "question": text, "weight": 2.0 if name == "identity_id" else 1.0}
        for name, text in _QUESTIONS[dimension].items()
    ]
