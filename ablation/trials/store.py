"""Finished trials on disk: one SQLite file, under keys of content."""

import sqlite3
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
import xxhash

from ablation.trials.outcome import Outcome
from tracker.errors import InputError, InputWarning

T = TypeVar("T")
Row = tuple[Any, ...]

FILE = "trials.sqlite"
FORMAT = 1
SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS trials (
        key TEXT PRIMARY KEY, hota REAL, tracks_hash TEXT, seconds REAL, error TEXT,
        sequences INTEGER, counts BLOB, checksum TEXT
    );
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
INSERT = "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
KEYS_PER_QUERY = 500
WAIT_SECONDS = 60  # For another study's commit to a shared cache.
DISK_FAULTS = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}


class Store:
    """A damaged row counts as absent, and a disk that fails raises OSError.

    It keeps SQLite's rollback journal, because WAL needs shared memory and so breaks on a
    cluster's disks. Each batch opens the file anew, so another process may clear or mend it.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    def __len__(self) -> int:
        """How many trials have a score. It only reads, so it is safe beside a running study."""
        if not self.path.exists():
            return 0
        query = "SELECT count(*) FROM trials WHERE error IS NULL"
        with suppress(sqlite3.DatabaseError), closing(self._connect()) as database:
            return int(database.execute(query).fetchone()[0])
        return 0

    def get(self, keys: Collection[str]) -> dict[str, Outcome]:
        """The outcomes that are here, but not failures: those are tried again."""

        def select(database: sqlite3.Connection) -> dict[str, Outcome]:
            wanted = list(keys)
            rows: list[Row] = []
            for start in range(0, len(wanted), KEYS_PER_QUERY):
                some = wanted[start : start + KEYS_PER_QUERY]
                marks = ",".join("?" * len(some))
                query = f"SELECT * FROM trials WHERE key IN ({marks}) AND error IS NULL"
                rows += database.execute(query, some)
            return {row[0]: _outcome(row) for row in rows if _is_intact(row)}

        return self._transact(select) if keys and self.path.exists() else {}

    def put(self, outcomes: Iterable[Outcome]) -> None:
        """Add them all in one commit."""
        if rows := [_row(outcome) for outcome in outcomes]:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._transact(lambda database: database.executemany(INSERT, rows))

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=WAIT_SECONDS)

    def _transact(self, action: Callable[[sqlite3.Connection], T]) -> T:
        def attempt() -> T:
            with closing(self._connect()) as database, database:
                self._prepare(database)
                return action(database)

        try:
            try:
                return attempt()
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in DISK_FAULTS:
                    raise
                self._salvage()
                return attempt()
        except sqlite3.DatabaseError as error:
            raise OSError(f"{self.path}: {error}") from error

    def _prepare(self, database: sqlite3.Connection) -> None:
        found = database.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise InputError(
                f"{self.path} has format {found}, and this motablate reads up to {FORMAT}; "
                "upgrade motablate"
            )
        if found < FORMAT:
            database.executescript(SCHEMA)

    def _salvage(self) -> None:
        """Replace a damaged file by the rows that can still be read from it."""
        mended = self.path.with_name(f"{FILE}-{uuid4().hex}")
        try:
            with closing(sqlite3.connect(mended)) as database, database:
                self._prepare(database)
                kept = database.executemany(INSERT, self._readable_rows()).rowcount
            mended.replace(self.path)
        finally:
            mended.unlink(missing_ok=True)
        message = f"{self.path} was damaged; {kept:,} trials were saved, and any others run again"
        warnings.warn(message, InputWarning, stacklevel=1)

    def _readable_rows(self) -> Iterator[Row]:
        with (
            suppress(sqlite3.DatabaseError, UnicodeDecodeError),
            closing(self._connect()) as database,
        ):
            database.execute("PRAGMA writable_schema = ON")  # Opens a file that was cut short.
            yield from filter(_is_intact, database.execute("SELECT * FROM trials"))


def _checksum(fields: Row, counts: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(repr(fields).encode() + counts)


def _row(outcome: Outcome) -> Row:
    hota, sequences = None if outcome.error else outcome.hota, len(outcome.vectors)
    fields = outcome.key, hota, outcome.tracks_hash, outcome.seconds, outcome.error, sequences
    counts = outcome.vectors.astype("<f8", copy=False).tobytes()
    return *fields, counts, _checksum(fields, counts)


def _is_intact(row: Row) -> bool:
    return isinstance(row[-2], bytes) and row[-1] == _checksum(row[:-2], row[-2])


def _outcome(row: Row) -> Outcome:
    key, hota, tracks_hash, seconds, _, sequences, counts, _ = row
    vectors = np.ndarray((sequences, len(counts) // 8 // sequences), "<f8", counts)
    return Outcome(key, vectors, tracks_hash, seconds, hota=hota)
