"""Keeping two commands out of one output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldgauge.core.errors import SetupError


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process ends, however that happens."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".worldgauge.lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise SetupError(
            f"Another worldgauge command is writing to {folder}. Wait, or pick another --out."
        ) from None
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder}: {error.strerror}. Pick another --out."
        ) from None
    try:
        yield
    finally:
        lock.release()
