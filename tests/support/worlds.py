"""Datasets with first images, and a loopback server, for trying worlds."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.videos import texture
from support.wbench import write_cases
from worldgauge.video.images import to_jpeg, to_png
from worldgauge.video.source import Video

EXAMPLES = Path(__file__).parents[2] / "examples"


def write_image(path, seed=0, size=(96, 64)):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = texture(*size, seed)
    path.write_bytes(to_png(picture) if path.suffix == ".png" else to_jpeg(picture, 95))
    return path


def wbench_data(root, *entries):
    for seed, case in enumerate(entries):
        write_image(root / "data" / "images" / f"case_{case['id']}.jpg", seed)
    return write_cases(root / "data", *entries)


def pawbench_data(root, *prompts):
    """A scene S-0, S-1, ... for each prompt."""
    scenes = []
    for number, prompt in enumerate(prompts):
        image = f"source_images/S-{number}.png"
        write_image(root / "data" / image, number)
        scene = {"scene_id": f"S-{number}", "split": "coverage", "outcome_labels": ["a", "b"]}
        scenes.append(scene | {"source_image_path": image, "action": prompt})
    manifest = {"schema_version": "pawbench.benchmark_inputs/v1", "scene_table": "scenes.jsonl"}
    (root / "data" / "manifest.json").write_text(json.dumps(manifest))
    (root / "data" / "scenes.jsonl").write_text("\n".join(map(json.dumps, scenes)))
    return root / "data"


def playworld_data(root, *steps, **more):
    """One task, GC001, whose plan is `steps`."""
    write_image(root / "play" / "gc" / "images" / "GC001.jpg")
    task = {
        "task_id": "GC001",
        "category": "GC",
        "prompt": "A red fox walks to the gate.",
        "image_path": "gc/images/GC001.jpg",
        "image_caption": "A yard.",
        "perspective": "first person",
        "action_sequence_steps": list(steps),
        "questions": [{"category": "color", "question": "Do the colours hold?"}],
    }
    (root / "play" / "gc" / "data.json").write_text(json.dumps([task | more]))
    return root / "play"


def frames_in(path):
    return list(Video(path).frames())


def case_video(out, case_id):
    return out / "videos" / f"case_{case_id}_combined.mp4"


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@contextmanager
def serving(respond):
    """`respond(method, path, headers, body)` gives status, content and headers; None hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            response = respond(self.command, self.path, self.headers, body)
            if response is None:
                return
            status, content, *headers = response
            payload = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(payload), **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

        do_GET = do_POST = serve

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
