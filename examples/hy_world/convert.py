"""WBench's navigation cases as HY-World 1.5 (HY-WorldPlay) takes them: a JSONL, and pose files.

python examples/hy_world/convert.py DATA OUT
"""

import json
import sys
from pathlib import Path

import worldgauge


def convert(data: Path, out: Path) -> int:
    settings = {"export_only": True, "control": "action"}
    result = worldgauge.generate("wbench", "preview", data, out, settings=settings)
    with (out / "cases.jsonl").open("w", encoding="utf-8") as lines:
        for case in (*result.kept, *result.made):
            entry = json.loads((out / "prompts" / f"case_{case}.json").read_text(encoding="utf-8"))
            poses = json.loads((out / "poses" / f"case_{case}.json").read_text(encoding="utf-8"))
            # Its --pose file is the mapping alone.
            pose_file = out.absolute() / "hy_poses" / f"case_{case}.json"
            pose_file.parent.mkdir(exist_ok=True)
            pose_file.write_text(json.dumps(poses["poses"]))
            entry |= {"id": case, "pose": str(pose_file), "video_length": poses["video_length"]}
            print(json.dumps(entry, ensure_ascii=False), file=lines)
    for case, reason in result.failed.items():
        print(f"Case {case} is left out: {reason}", file=sys.stderr)
    return 1 if result.failed else 0


if __name__ == "__main__":
    sys.exit(convert(*map(Path, sys.argv[1:3])))
