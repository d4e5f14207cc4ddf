"""A tournament's own chain of events, and its row in the index."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from trek.errors import InputError, suggest
from trek.inputs.text import normal_name, quoted, spelling
from trek.log.database import Database
from trek.log.index import FINISHED, RUNNING
from trek.match.chain import GENESIS, BadLog, Link, link, naming_log, unchain
from trek.v1.log_pb2 import Opened, TournamentEvent

# A tournament is opened in the oldest format that holds it. Format 2 adds extra deals for a tie.
LATEST_FORMAT = 2
CANCELLED = "cancelled"
_PAGE = 2000


class TournamentRow(NamedTuple):
    key: int
    name: str
    game: str
    format: str
    status: str
    time: int
    events: int
    head: str


_SELECT = f"SELECT {', '.join(TournamentRow._fields)} FROM tournaments"


def all_rows(db: Database) -> list[TournamentRow]:
    return [TournamentRow(*row) for row in db.sql.execute(f"{_SELECT} ORDER BY key")]


def lookup(db: Database, name: str) -> TournamentRow | None:
    row = db.sql.execute(f"{_SELECT} WHERE name = ?", [normal_name(name)]).fetchone()
    return TournamentRow(*row) if row else None


def find(db: Database, name: str) -> TournamentRow:
    if row := lookup(db, name):
        return row
    names = [row.name for row in all_rows(db)[-20:]]
    raise InputError(f"no tournament is named {quoted(name)}; {suggest(name, names)}")


def latest(db: Database) -> TournamentRow:
    if rows := all_rows(db):
        return rows[-1]
    raise InputError(f"{db.path}: holds no tournament; play one with `trekctl tournament run`")


def find_typed(db: Database, typed: str) -> TournamentRow:
    """By a name as someone typed it, in any letter case."""
    return find(db, spelling(typed, [str(row.name) for row in all_rows(db)]))


def opening(db: Database, name: str) -> Opened:
    with naming_log(f"tournament {quoted(name)}"):
        events = unchain(list(islice(links(db, find(db, name).key), 1)), TournamentEvent)
        if not events:
            raise BadLog(0, "it is missing: the log is empty")
    return events[0].opened


def create(db: Database, opened: Opened) -> None:
    settings = opened.settings
    with db.transaction():
        db.sql.execute(
            "INSERT INTO tournaments VALUES (NULL, ?, ?, ?, ?, ?, 0, ?)",
            [settings.name, settings.game, settings.format, RUNNING, opened.time, GENESIS.hex()],
        )
        append(db, settings.name, [TournamentEvent(opened=opened)])


def append(db: Database, name: str, events: Sequence[TournamentEvent]) -> None:
    with db.transaction():
        row = find(db, name)
        previous, status = bytes.fromhex(row.head), row.status
        rows = []
        for seq, event in enumerate(events, row.events):
            data, previous = link(previous, event)
            rows.append((row.key, seq, data, previous))
            status = status_after(status, event)
        db.sql.executemany("INSERT INTO tournament_events VALUES (NULL, ?, ?, ?, ?)", rows)
        db.sql.execute(
            "UPDATE tournaments SET status = ?, events = ?, head = ? WHERE key = ?",
            [status, row.events + len(rows), previous.hex(), row.key],
        )


def status_after(status: str, event: TournamentEvent) -> str:
    if event.HasField("closed"):
        return CANCELLED if event.closed.cancelled else FINISHED
    return RUNNING if event.WhichOneof("kind") in ("extended", "joined") else status


def links(db: Database, key: int, first: int = 0) -> Iterator[Link]:
    """From sequence number `first`, read in pages: a chain has a link for every game."""
    query = (
        "SELECT seq, CAST(data AS BLOB), CAST(hash AS BLOB) FROM tournament_events"
        " WHERE tournament_key = ? AND seq >= ? ORDER BY seq LIMIT ?"
    )
    while page := db.sql.execute(query, [key, first, _PAGE]).fetchall():
        yield from ((data, hash) for _, data, hash in page)
        first = page[-1][0] + 1


def keys(db: Database) -> list[int]:
    """Of every tournament that has a row or a chain."""
    query = "SELECT key FROM tournaments UNION SELECT tournament_key FROM tournament_events"
    return [key for (key,) in db.sql.execute(query)]


def replace_rows(db: Database, rows: Iterable[TournamentRow]) -> None:
    with db.transaction():
        db.utils.table("tournaments").delete_where().insert_all(row._asdict() for row in rows)


def copy_chain(db: Database, row: TournamentRow, chain: Iterable[Link]) -> None:
    """Stores another database's tournament as it is given, unchecked."""
    with db.transaction():
        db.utils.table("tournaments").insert(row._asdict())
        db.utils.table("tournament_events").insert_all(
            {"tournament_key": row.key, "seq": seq, "data": data, "hash": hash}
            for seq, (data, hash) in enumerate(chain)
        )
