"""The part of the Hugging Face hub's HTTP interface that downloads use, on loopback."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34


@contextmanager
def serve_hub(repositories, faults=None):
    """Each repository maps its paths to bytes. Gives the address, and the files that were sent.

    `faults` lists, by path, what befalls its next downloads: an HTTP status, or `cut`.
    """
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(urlsplit(self.path).path)
            pattern = r"(/api/models|/api/datasets|/datasets)?/([^/]+/[^/]+)/?(\w*)/?[^/]*/?(.*)"
            _, name, action, file = re.fullmatch(pattern, path).groups()
            files = repositories.get(name)
            body = None if files is None else _answer(name, files, action, file)
            due = (faults or {}).get(file) if self.command == "GET" else None
            fault = due.pop(0) if due else None
            if isinstance(fault, int):
                self.send_error(fault)
                return
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{hashlib.sha256(body or b"").hexdigest()}"')
            self.end_headers()
            if body and self.command == "GET":
                sent.extend([file] * (action == "resolve"))
                self.wfile.write(body[: len(body) // 2] if fault else body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", sent
        finally:
            server.shutdown()


def _answer(name, files, action, file):
    if action == "resolve":
        return files.get(file)
    entries = [
        {"type": "file", "path": path, "rfilename": path, "size": len(data), "oid": path}
        for path, data in files.items()
    ]
    about = {"id": name, "sha": COMMIT, "siblings": entries, "cardData": {"license": "mit"}}
    return json.dumps(entries if action == "tree" else about).encode()
