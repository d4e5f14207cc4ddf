"""Uploads, their archives and labels. A version that is being checked, or has passed, is kept."""

import hashlib
from typing import NamedTuple

from trek.errors import InputError, TrekError
from trek.inputs.files import MEGABYTE
from trek.inputs.text import checked_name, normal_name, quoted
from trek.log import seasons
from trek.log.current_bots import CHECKING, FAILED, GOOD, contenders
from trek.log.database import Database

# For each entrant.
MAX_STORED_MB = 1024
MAX_AN_HOUR = 30
MAX_UNCHECKED = 3

_PAGE = 100
_SHORTEST_PREFIX = 4
_VERSION = "entrant = ? AND version = ?"
_BUNDLE_FACTS = "version, sha256, length(data) AS size"
_COLUMNS = """
    number, entrant, version, time_ms, status, report, sent_by, files, build_output,
    (SELECT label FROM labels l WHERE (l.entrant, l.version) = (submissions.entrant,
    submissions.version)) AS label
"""


class Submission(NamedTuple):
    number: int
    entrant: str
    version: str
    time_ms: int
    status: str
    report: str
    sent_by: str | None
    files: str | None
    build_output: str | None
    label: str | None
    # Only `page` works this out.
    current: bool = False


class Upload(NamedTuple):
    """What is known of one besides its bytes. The schema explains the first four."""

    plays: bool = True
    due_ms: int | None = None
    sent_by: str | None = None
    files: str | None = None
    label: str = ""


def check_allowed(db: Database, entrant: str, time_ms: int) -> None:
    _check_rate(db, entrant, time_ms)
    if len(_where(db, "entrant = ? AND status = ?", entrant, CHECKING)) >= MAX_UNCHECKED:
        raise InputError(f"{MAX_UNCHECKED} of your submissions await a verdict; wait for one")


def add(
    db: Database,
    entrant: str,
    version: str,
    data: bytes,
    time_ms: int,
    upload: Upload | None = None,
) -> tuple[Submission, bool]:
    """Also says whether the version keeps an earlier archive that differs from this one."""
    sha256 = hashlib.sha256(data).digest()
    with db.transaction():
        bundles = db.utils.table("bundles")
        own = list(bundles.rows_where("entrant = ?", [entrant], select=_BUNDLE_FACTS))
        stored = next((row["sha256"] for row in own if row["version"] == version), None)
        if stored is None:
            if sum(row["size"] for row in own) + len(data) > MAX_STORED_MB * MEGABYTE:
                raise InputError(f"an entrant's versions may take up {MAX_STORED_MB:,} MB in all")
            bundles.insert({"entrant": entrant, "version": version, "sha256": sha256, "data": data})
        added = _add_row(db, entrant, version, time_ms, upload or Upload())
    return added, stored not in (None, sha256)


def choose(db: Database, entrant: str, typed: str, time_ms: int) -> Submission:
    """As if that version were sent again, so that a cutoff finds the choice of its own time."""
    with db.transaction():
        _check_rate(db, entrant, time_ms)
        return _add_row(db, entrant, find_good(db, entrant, typed), time_ms, Upload())


def checked_label(label: str) -> str:
    return label.strip() and checked_name(label, "the label")


def set_label(db: Database, entrant: str, version: str, label: str) -> None:
    with db.transaction():
        db.sql.execute("REPLACE INTO labels VALUES (?, ?, ?)", [entrant, version, label or None])
        if _where(db, f"{_VERSION} AND status = ?", entrant, version, GOOD, limit=1):
            _take_label_from_others(db, entrant, version)


def _take_label_from_others(db: Database, entrant: str, version: str) -> None:
    """Only a good version does, so that a broken upload leaves a label where it was."""
    db.sql.execute(
        "DELETE FROM labels WHERE entrant = :entrant AND version != :version"
        " AND label = (SELECT label FROM labels WHERE entrant = :entrant AND version = :version)",
        {"entrant": entrant, "version": version},
    )


def find(db: Database, entrant: str, typed: str) -> Submission:
    """The latest one of a version, by its label or the start of its hash. Good ones come first."""
    typed, own = normal_name(typed), _where(db, "entrant = ?", entrant)
    found = [each for each in own if each.label == typed]
    if not found and len(typed) >= _SHORTEST_PREFIX:
        found = [each for each in own if each.version.startswith(typed.lower())]
        if len({each.version for each in found}) > 1:
            raise InputError(f"several versions begin with {quoted(typed)}; type more")
    if not found:
        raise InputError(
            f"{quoted(entrant)} has no version {quoted(typed)}; `trekctl submit --list` shows them"
        )
    return max(found, key=lambda each: (each.status == GOOD, each.number))


def find_good(db: Database, entrant: str, typed: str) -> str:
    found = find(db, entrant, typed)
    if found.status != GOOD:
        state = "failed its check" if found.status == FAILED else "is still being checked"
        raise InputError(f"version {found.version} {state}")
    return found.version


def judge(
    db: Database, entrant: str, version: str, good: bool, report: str, build_output: str = ""
) -> None:
    """A version that fails has played no game, so its archive goes and it may be sent again."""
    verdict = {"status": GOOD if good else FAILED, "report": report, "build_output": build_output}
    with db.transaction():
        for each in _where(db, f"{_VERSION} AND status = ?", entrant, version, CHECKING):
            db.utils.table("submissions").update(each.number, verdict)
        if good:
            _take_label_from_others(db, entrant, version)
        else:
            db.utils.table("bundles").delete_where(_VERSION, [entrant, version])


def bundle_of(db: Database, entrant: str, version: str) -> bytes:
    rows = list(db.utils["bundles"].rows_where(_VERSION, [entrant, version]))
    if not rows:
        raise TrekError(f"the archive of version {version} is gone from the database")
    return bytes(rows[0]["data"])


def unchecked(db: Database) -> list[Submission]:
    """Oldest first."""
    return _where(db, "status = ?", CHECKING)


def undecided(db: Database, cutoff_ms: int) -> list[str]:
    """The entrants whose last good version before the cutoff may be one that is still unchecked."""
    latest = {each.entrant: each.status for each in contenders(db, cutoff_ms, GOOD, CHECKING)}
    return [entrant for entrant, status in latest.items() if status == CHECKING]


def count(db: Database) -> int:
    return int(db.sql.execute("SELECT coalesce(max(number), 0) FROM submissions").fetchone()[0])


def page(db: Database, entrant: str | None, after: int) -> list[Submission]:
    """One entrant's, or with None everyone's."""
    whose = ("AND entrant = ?", entrant) if entrant else ("",)
    rows = _where(db, f"number > ? {whose[0]}", after, *whose[1:], limit=_PAGE)
    good = contenders(db, seasons.NOW, GOOD, entrant=entrant) if rows else []
    current = {each.entrant: each.number for each in good}
    return [row._replace(current=current.get(row.entrant) == row.number) for row in rows]


def _check_rate(db: Database, entrant: str, time_ms: int) -> None:
    if len(_where(db, "entrant = ? AND time_ms > ?", entrant, time_ms - 3_600_000)) >= MAX_AN_HOUR:
        raise InputError(
            f"an entrant may submit {MAX_AN_HOUR} times an hour, and choosing a version counts; "
            "try again later"
        )


def _add_row(db: Database, entrant: str, version: str, time_ms: int, upload: Upload) -> Submission:
    row = {"entrant": entrant, "version": version, "time_ms": time_ms, **upload._asdict()}
    row |= {"status": CHECKING, "report": ""}
    for passed in _where(db, f"{_VERSION} AND status = ?", entrant, version, GOOD, limit=1):
        row |= {"status": GOOD, "report": passed.report, "build_output": passed.build_output}
    del row["label"]
    if upload.label:
        set_label(db, entrant, version, upload.label)
    number = db.utils.table("submissions").insert(row).last_rowid
    assert number is not None
    return page(db, entrant, number - 1)[0]


def _where(
    db: Database, condition: str, *values: object, limit: int | None = None
) -> list[Submission]:
    rows = db.utils["submissions"].rows_where(condition, values, "number", _COLUMNS, limit)
    return [Submission(**row) for row in rows]
