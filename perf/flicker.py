"""temporal_flickering on three 20 s 720p clips, against decoding them and doing nothing else."""

import tempfile
from pathlib import Path
from statistics import median

import av
from measuring import Cost, cost_of, fresh, scratch_folder, write_dataset

DECODE = """
import av, sys
for path in sys.argv[1:]:
    with av.open(path) as container:
        container.streams.video[0].thread_type = THREADS
        for frame in container.decode(video=0):
            pass
"""


def repeat(source: Path, target: Path, times: int) -> None:
    with av.open(target, "w") as output:
        stream, offset = None, 0
        for _ in range(times):
            with av.open(source) as container:
                original = container.streams.video[0]
                stream = stream or output.add_stream_from_template(original)
                for packet in container.demux(original):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = stream
                        output.mux(packet)
                offset += original.duration


def main() -> None:
    _, videos = write_dataset(scratch_folder("720p"), 3, 480, (1280, 720))
    clips = sorted(videos.glob("*.mp4"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def score(*paths: Path) -> Cost:
            places = "--out", fresh(scratch), "--cache", fresh(scratch)
            return cost_of(
                "-m",
                "worldgauge",
                "eval",
                "video",
                *paths,
                "--metrics",
                "temporal_flickering",
                *places,
            )

        def decode(threads: str) -> Cost:
            return cost_of("-c", DECODE.replace("THREADS", repr(threads)), *clips)

        rounds = [(score(*clips), decode("SLICE"), decode("AUTO")) for _ in range(5)]
        ours, plain, threaded = (
            median(c.seconds for c in costs) for costs in zip(*rounds, strict=True)
        )
        print(f"worldgauge                     {ours:.2f} s")
        print(f"decode, PyAV's defaults        {plain:.2f} s   ratio {ours / plain:.2f}")
        print(f"decode, frames on every core   {threaded:.2f} s   ratio {ours / threaded:.2f}")
        repeat(clips[0], scratch / "long.mp4", 10)
        short, long = score(clips[0]).megabytes, score(scratch / "long.mp4").megabytes
        print(f"peak: {short:.0f} MB for 20 s, {long:.0f} MB for 200 s ({long / short - 1:+.0%})")


if __name__ == "__main__":
    main()
