import json
import os
import subprocess
import sys

from worldgauge.cli import run

# One case, in a Python that has no torch.
SHORT_DEMO = """
import sys
sys.modules["torch"] = None
from worldgauge.api import demo
from worldgauge.cli import main
demo.CASES = demo.CASES[:1]
main()
"""


def test_the_demo_tells_its_models_apart_without_torch_or_a_hub(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SHORT_DEMO, "demo", "--out", str(tmp_path)],
        capture_output=True,
        text=True,
        env=os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"},
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "subject_consistency" in done.stdout.split("Skipped")[1]
    runs = [tmp_path / "runs" / model for model in ("good", "flawed")]
    for folder in runs:
        assert str(folder / "report.html") in done.stdout
        assert (folder / "report.html").is_file()
    good, flawed = (json.loads((f / "summary.json").read_text())["metrics"] for f in runs)
    assert good["navigation_trajectory"]["value"] > 0.9
    for name in ("imaging_quality", "temporal_flickering", "navigation_trajectory"):
        assert good[name]["value"] > flawed[name]["worst_case"]


def test_the_demo_leaves_other_peoples_folders_alone(tmp_path, capsys):
    (tmp_path / "data").mkdir()
    assert run(["demo", "--out", str(tmp_path)]) == 2
    assert "holds other files" in capsys.readouterr().err
    assert [path.name for path in tmp_path.rglob("*")] == ["data"]
