"""Uploads and their archives. A version that is being checked, or has passed, keeps its archive."""

import hashlib
from typing import NamedTuple

from trek.errors import InputError, TrekError
from trek.inputs.files import MEGABYTE
from trek.log.database import Database

CHECKING, GOOD, FAILED = "checking", "good", "failed"

# For each entrant.
MAX_STORED_MB = 1024
MAX_AN_HOUR = 30
MAX_UNCHECKED = 3

_PAGE = 100


class Submission(NamedTuple):
    number: int
    entrant: str
    version: str
    time_ms: int
    status: str
    report: str


_SELECT = f"SELECT {', '.join(Submission._fields)} FROM submissions"


def check_allowed(db: Database, entrant: str, time_ms: int) -> None:
    (recent,) = db.sql.execute(
        "SELECT count(*) FROM submissions WHERE entrant = ? AND time_ms > ?",
        [entrant, time_ms - 3_600_000],
    ).fetchone()
    if recent >= MAX_AN_HOUR:
        raise InputError(f"an entrant may submit {MAX_AN_HOUR} times an hour; try again later")
    if sum(each.entrant == entrant for each in unchecked(db)) >= MAX_UNCHECKED:
        raise InputError(f"{MAX_UNCHECKED} of your submissions await a verdict; wait for one")


def add(
    db: Database, entrant: str, version: str, data: bytes, time_ms: int
) -> tuple[Submission, bool]:
    """Also says whether the version keeps an earlier archive that differs from this one."""
    sha256 = hashlib.sha256(data).digest()
    this = "WHERE entrant = ? AND version = ?"
    with db.transaction():
        stored = db.sql.execute(f"SELECT sha256 FROM bundles {this}", [entrant, version]).fetchone()
        if stored is None:
            total = "SELECT total(length(data)) FROM bundles WHERE entrant = ?"
            if (
                db.sql.execute(total, [entrant]).fetchone()[0] + len(data)
                > MAX_STORED_MB * MEGABYTE
            ):
                raise InputError(f"an entrant's versions may take up {MAX_STORED_MB:,} MB in all")
            row = [entrant, version, sha256, data]
            db.sql.execute("INSERT INTO bundles VALUES (?, ?, ?, ?)", row)
        passed = db.sql.execute(
            f"SELECT status, report FROM submissions {this} AND status = ?",
            [entrant, version, GOOD],
        ).fetchone()
        fields = (entrant, version, time_ms, *(passed or (CHECKING, "")))
        insert = "INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?)"
        number = db.sql.execute(insert, fields).lastrowid
    return Submission._make((number, *fields)), stored is not None and stored[0] != sha256


def judge(db: Database, entrant: str, version: str, good: bool, report: str) -> None:
    """A version that fails has played no game, so its archive goes and it may be sent again."""
    this = "WHERE entrant = ? AND version = ?"
    with db.transaction():
        db.sql.execute(
            f"UPDATE submissions SET status = ?, report = ? {this} AND status = ?",
            [GOOD if good else FAILED, report, entrant, version, CHECKING],
        )
        if not good:
            db.sql.execute(f"DELETE FROM bundles {this}", [entrant, version])


def bundle_of(db: Database, entrant: str, version: str) -> bytes:
    query = "SELECT data FROM bundles WHERE entrant = ? AND version = ?"
    row = db.sql.execute(query, [entrant, version]).fetchone()
    if row is None:
        raise TrekError(f"the archive of version {version} is gone from the database")
    return bytes(row[0])


def unchecked(db: Database) -> list[Submission]:
    """Oldest first."""
    rows = db.sql.execute(f"{_SELECT} WHERE status = ? ORDER BY number", [CHECKING])
    return [Submission(*row) for row in rows]


def undecided(db: Database, cutoff_ms: int) -> list[str]:
    """The entrants whose last good version before the cutoff may be one that is still unchecked."""
    query = (
        "SELECT entrant, status FROM submissions WHERE status != ? AND time_ms <= ? ORDER BY number"
    )
    latest = dict(db.sql.execute(query, [FAILED, cutoff_ms]))
    return [entrant for entrant, status in latest.items() if status == CHECKING]


def last_good(db: Database, cutoff_ms: int = 2**62) -> dict[str, str]:
    """Each entrant's version."""
    query = (
        "SELECT entrant, version FROM submissions WHERE status = ? AND time_ms <= ? ORDER BY number"
    )
    return dict(db.sql.execute(query, [GOOD, cutoff_ms]))


def page(db: Database, entrant: str | None, after: int) -> list[Submission]:
    """One entrant's, or with None everyone's."""
    rows = db.sql.execute(
        f"{_SELECT} WHERE number > ? AND entrant = coalesce(?, entrant) ORDER BY number LIMIT ?",
        [after, entrant, _PAGE],
    )
    return [Submission(*row) for row in rows]
