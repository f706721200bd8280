import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.commands import finish, start
from support.videos import panning, save

import worldgauge
from worldgauge import SetupError


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_bundle_holds_its_splits_videos_and_passes(bundle, work, cli):
    files = sorted(str(path.relative_to(bundle)) for path in bundle.rglob("*.*"))
    assert files == ["meta.json", "turns.json", *(f"videos/case_{n}_combined.mp4" for n in "12")]
    meta = json.loads((bundle / "meta.json").read_text())
    assert (meta["split"], meta["num_videos"]) == ("navi", 2)
    assert cli("submit", "--data", work[0], "--check", bundle).status == 0


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda b: edit(b / "meta.json", type="image"), "type"),
        (lambda b: edit(b / "meta.json", contact=" "), "contact"),
        (lambda b: edit(b / "meta.json", model_name="other"), "the folder is mine"),
        (lambda b: edit(b / "meta.json", type="text"), "case_e_3_combined.mp4 is missing"),
        (lambda b: (b / "videos/case_9_combined.mp4").touch(), "no case of this split"),
        (lambda b: (b / "videos/case_1_combined.mp4").write_text("no"), "does not decode"),
        (lambda b: edit(b / "turns.json", fps=30), "gives fps 30"),
        (lambda b: edit(b / "turns.json", cases={"2": {"turn_frames": [0, 9]}}), "lacks case 1"),
        (lambda b: edit(b / "turns.json", cases={"2": {"turn_frames": [1, 9]}}), "from 0"),
        (lambda b: edit(b / "turns.json", cases={"2": {"turn_frames": [0, 25]}}), "past its 24"),
    ],
)
def test_each_documented_check_can_fail(bundle, work, spoil, problem):
    spoil(bundle)
    with pytest.raises(SetupError, match=problem):
        worldgauge.check_submission(bundle, work[0])


def test_nothing_is_left_of_a_bundle_that_fails(work, tmp_path, cli):
    data, videos = work
    about = ["--model", "m", "--type", "text", "--org", "o", "--contact", "c"]
    ended = cli("submit", "--data", data, "--videos", videos, "--out", tmp_path / "out", *about)
    assert ended.status == 2 and "turns.json lacks case e_3" in ended.err
    assert not list((tmp_path / "out").iterdir())


def test_other_containers_become_mp4_and_only_true_scores_are_sent(work, tmp_path):
    data, videos = work
    (videos / "case_2_combined.mp4").unlink()
    save(videos / "case_2_combined.avi", panning(24), codec="mpeg4")

    def build(model, metrics):
        run = worldgauge.evaluate("wbench", data, videos, metrics=metrics, split="navi")
        about = {"model": model, "type": "action", "org": "o", "contact": "c"}
        return worldgauge.build_submission(data, videos, tmp_path / "out", run=run, **about)

    folder = build("exact", "temporal_flickering")
    worldgauge.check_submission(folder, data)
    assert json.loads((folder / "report.json").read_text())["n_navi"] == 2
    with pytest.raises(SetupError, match="stand-in"):
        build("lite", "dynamic_degree")


class Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, body))
        home = f"http://127.0.0.1:{self.server.server_port}/datasets/lab/bundle"
        reply = {"url": home, "commitUrl": f"{home}/commit/{'0' * 40}", "commitOid": "0" * 40}
        if "preupload" in self.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            reply = {"files": [{**file, **plain} for file in json.loads(body)["files"]]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def test_it_is_uploaded_only_when_asked(bundle, work, tmp_path):
    (bundle / "notes.txt").write_text("private")
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.requests = []
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own_hub = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_TOKEN": "hf_made_up"}
        environment = os.environ | own_hub | {"HF_HOME": str(tmp_path), "HF_HUB_DISABLE_XET": "1"}
        command = ["submit", "--data", work[0], "--check", bundle]
        assert finish(start(*command, env=environment)).status == 0
        assert not hub.requests
        ended = finish(start(*command, "--upload", "lab/bundle", env=environment))
        hub.shutdown()
    assert ended.status == 0 and "hf_made_up" not in ended.out + ended.err, ended.err
    assert b"private" in hub.requests[0][1]
    sent = [json.loads(line)["value"].get("path") for line in hub.requests[-1][1].splitlines()]
    assert len(list(filter(None, sent))) == 4 and "mine/videos/case_1_combined.mp4" in sent
