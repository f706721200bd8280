"""The small local judge's accuracy and speed on an easy, balanced question, in several wordings."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.easy_question import QUESTION, SMALL_JUDGE, CubeColour, cube_picture

from worldgauge.judges.config import JudgeOptions, open_judging

PICTURES = 24
WORDINGS = {
    "open question": QUESTION,
    "options in the question": "Is the large cube red or blue?",
    "options in a specimen reply": "Is the large cube red or blue? Reply as JSON: "
    '{"colour": "red" or "blue"}.',
}


def main() -> None:
    judge = open_judging(JudgeOptions(judge=SMALL_JUDGE))
    assert judge is not None
    judge.ask_now(["Red or blue?"], CubeColour)
    pictures = [cube_picture(seed) for seed in range(PICTURES)]
    for name, question in WORDINGS.items():
        started = time.perf_counter()
        right = sum(
            judge.ask_now([jpeg, question], CubeColour)[0].colour == colour
            for jpeg, colour in pictures
        )
        seconds = (time.perf_counter() - started) / PICTURES
        print(f"{name}: {right} of {PICTURES} right, {seconds:.2f} s a question")
    print("Only the first wording pays for encoding the pictures.")


if __name__ == "__main__":
    main()
