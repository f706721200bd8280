"""The service's data: a SQLite queue, and a folder for each submission."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from worldgauge.core.errors import SetupError

FORMAT = 1

State = Literal["queued", "running", "done", "failed"]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    model TEXT NOT NULL,
    display_name TEXT NOT NULL,
    org TEXT NOT NULL,
    split TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    message TEXT NOT NULL DEFAULT '',
    submitted TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
)
"""


@dataclass(frozen=True)
class Submission:
    id: int
    model: str
    display_name: str
    org: str
    split: str
    state: State
    message: str
    submitted: str


class Store:
    """Opening it puts back in the queue whatever was running when the service last stopped."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            with self._transaction() as database:
                if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                    raise SetupError(f"{folder} is from a later release. Upgrade worldgauge.")
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA user_version = {FORMAT}")
                database.execute("UPDATE submissions SET state = 'queued' WHERE state = 'running'")
        except sqlite3.DatabaseError as error:
            raise SetupError(f"{folder / 'service.db'} cannot be used: {error}.") from None
        self.incoming = folder / ".incoming"
        shutil.rmtree(self.incoming, ignore_errors=True)
        self.incoming.mkdir()

    def place_of(self, number: int) -> Path:
        return self.folder / "submissions" / str(number)

    def add(self, bundle: Path, model: str, display_name: str, org: str, split: str) -> int:
        """Takes the `bundle` folder. The row is committed only once its files are in place."""
        with self._transaction() as database:
            (number,) = database.execute(
                "INSERT INTO submissions (model, display_name, org, split) "
                "VALUES (?, ?, ?, ?) RETURNING id",
                (model, display_name, org, split),
            ).fetchone()
            # Files here without a row are from an upload that a crash cut short.
            shutil.rmtree(self.place_of(number), ignore_errors=True)
            self.place_of(number).mkdir(parents=True)
            bundle.rename(self.place_of(number) / "bundle")
        return int(number)

    def submissions(self) -> list[Submission]:
        with self._transaction() as database:
            return [
                Submission(*row)
                for row in database.execute("SELECT * FROM submissions ORDER BY id")
            ]

    def update(self, number: int, state: State, message: str = "") -> None:
        with self._transaction() as database:
            database.execute(
                "UPDATE submissions SET state = ?, message = ? WHERE id = ?",
                (state, message, number),
            )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.folder / "service.db", timeout=30)) as database, database:
            yield database
