"""Opening a Chrome that has a profile of its own, and that a run can attach to."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from worldgauge.core.errors import SetupError

_CANDIDATES = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_START_SECONDS = 90


def default_user_data(name: str) -> Path:
    """Not in the cache, which people clear and share: it holds a sign-in."""
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return home / "worldgauge" / "chrome" / name


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex(("127.0.0.1", port)) == 0


def open_chrome(
    url: str, port: int, user_data: Path, chrome: str | None = None, flags: Sequence[str] = ()
) -> "subprocess.Popen[bytes]":
    """It stays open after this process has ended."""
    program = next(filter(None, map(shutil.which, [chrome] if chrome else _CANDIDATES)), None)
    if program is None:
        raise SetupError(f"{chrome or 'Chrome'} was not found. Install it, or give --chrome PATH.")
    if not url.startswith(("http://", "https://")):
        raise SetupError(f"{url!r} is not a web address. It must begin with https://.")
    if is_listening(port):
        raise SetupError(f"Port {port} is taken. If by that Chrome, use it; if not, give --port.")
    user_data.mkdir(mode=0o700, parents=True, exist_ok=True)
    command = [
        program,
        f"--remote-debugging-port={port}",
        f"--user-data-dir={user_data.absolute()}",
        "--no-first-run",
        "--no-default-browser-check",
        # A world must go on playing while its window is behind another.
        "--disable-backgrounding-occluded-windows",
        "--disable-renderer-backgrounding",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        *flags,
        url,
    ]
    log = user_data / "worldgauge.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    deadline = time.monotonic() + _START_SECONDS
    while not is_listening(port):
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise SetupError(
                f"Chrome did not open port {port}: see {log}. It needs a display, and no other "
                f"Chrome may be using {user_data}."
            )
        time.sleep(0.1)
    return process
