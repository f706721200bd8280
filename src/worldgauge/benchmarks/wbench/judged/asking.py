"""What all of WBench's questions share: the judge's settings, the images and the prompts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.judges.answers import AnswerT, LinesAnswer
from worldgauge.judges.ask import Evidence
from worldgauge.judges.config import Judging
from worldgauge.judges.prompts import Prompts
from worldgauge.video.evidence import JpegFrames
from worldgauge.video.sampling import Sampling

PROMPTS = Prompts("wbench", Path(__file__).parent / "prompts")
DECIMALS = 4


class Verdict(LinesAnswer):
    reason: str = ""
    answer: Literal["yes", "no"]


def frames(case: WBenchCase, sampling: Sampling) -> JpegFrames:
    return JpegFrames(case.video, sampling, long_side=1024, quality=50)


async def ask(
    judge: Judging,
    name: str,
    media: Iterable[Evidence],
    paragraphs: Iterable[str],
    answer: type[AnswerT],
    system: str = "",
) -> AnswerT:
    parts = [*media, "\n\n".join(paragraphs)]
    return await judge.ask(name, parts, answer, system=system, temperature=0.1, max_tokens=300)
