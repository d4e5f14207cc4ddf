"""Appends games to the log, with their indexes and their tournament's note, in one transaction."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from trek.log import secrets, tournaments
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.log.index import FaultRow, GameRow, Listing, SeatRow, columns, fault_rows, listing
from trek.match.chain import BadLog, Link, head
from trek.match.record import GameRecord
from trek.v1.log_pb2 import Recorded, TournamentEvent


def _insert(table: str, key: str, row: type[GameRow | SeatRow | FaultRow]) -> str:
    return f"INSERT INTO {table} ({key}, {columns(row)}) VALUES (?{', ?' * len(row._fields)})"


_INSERT_GAME = _insert("games", "key", GameRow)
_INSERT_SEAT = _insert("seats", "game_key", SeatRow)
_INSERT_FAULT = _insert("faults", "game_key", FaultRow)


def write_games(db: Database, records: Iterable[GameRecord]) -> None:
    """Raises StorageError and stores nothing if any fails, as a fixture played twice does."""
    recorded: dict[str, list[TournamentEvent]] = {}
    with db.transaction():
        for record in records:
            _write(db, record)
            started = record.started
            if started.tournament and record.result is not None:
                note = TournamentEvent(recorded=recorded_of(record))
                recorded.setdefault(started.tournament, []).append(note)
        for name, events in recorded.items():
            tournaments.append(db, name, events)


def not_yet_stored(db: Database, records: Iterable[GameRecord]) -> list[GameRecord]:
    """For another try after a failed write, which may have taken effect all the same."""
    query = (
        "SELECT 1 FROM games CROSS JOIN events ON game_key = key"
        " WHERE game_id = ? AND seq = ? AND hash = ?"
    )

    def is_stored(record: GameRecord) -> bool:
        last = record.started.game_id, record.first + len(record.links) - 1, head(record.links)
        return db.sql.execute(query, last).fetchone() is not None

    return [record for record in records if not is_stored(record)]


def recorded_of(record: GameRecord) -> Recorded:
    """What a tournament's chain says of one of its finished games."""
    return Recorded(
        fixture=record.started.fixture,
        game_id=record.started.game_id,
        head=head(record.links),
        players=[player.name for player in record.started.players],
        ranks=record.result.ranks if record.result and not record.stopped else [],
    )


def _write(db: Database, record: GameRecord) -> None:
    game_id = record.started.game_id
    if record.first == 0:
        key = write_index(db, None, record)
    else:
        key = LocalArchive(db).key(game_id)
        if record.result is not None:
            write_index(db, key, record)
            secrets.forget_game(db, game_id)
    _insert_links(db, key, record.links, record.first)
    if record.result is None:
        secrets.keep_game(db, record)
    _insert_all(db, "INSERT INTO bot_logs VALUES (?, ?, ?, ?)", key, record.outputs)


def write_index(db: Database, key: int | None, record: GameRecord) -> int:
    """Writes a game's readable rows, in place of those under `key`, or with None as a new game."""
    if key is not None:
        db.sql.execute("DELETE FROM games WHERE key = ?", [key])
        db.sql.execute("DELETE FROM seats WHERE game_key = ?", [key])
        db.sql.execute("DELETE FROM faults WHERE game_key = ?", [key])
    game = listing(record)
    faults = []
    if game.has_faults:
        earlier = LocalArchive(db).links_by_key(key) if key and record.first else []
        faults = fault_rows([*earlier[: record.first], *record.links])
    return _insert_rows(db, key, game, faults)


def copy_game(db: Database, game: Listing, links: Sequence[Link]) -> None:
    """Stores another database's game as it is given. Whatever is wrong is left for an audit."""
    faults = []
    with suppress(BadLog):
        faults = fault_rows(links) if game.has_faults else []
    _insert_links(db, _insert_rows(db, None, game, faults), links, 0)


def _insert_rows(db: Database, key: int | None, game: Listing, faults: Sequence[FaultRow]) -> int:
    key = db.sql.execute(_INSERT_GAME, (key, *game.game)).lastrowid
    assert key is not None
    _insert_all(db, _INSERT_SEAT, key, game.seats)
    _insert_all(db, _INSERT_FAULT, key, faults)
    return key


def _insert_links(db: Database, key: int, links: Sequence[Link], first: int) -> None:
    db.sql.executemany(
        "INSERT INTO events (game_key, seq, data, hash) VALUES (?, ?, ?, ?)",
        [(key, seq, data, hash) for seq, (data, hash) in enumerate(links, first)],
    )


def _insert_all(db: Database, insert: str, key: int, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        db.sql.executemany(insert, [(key, *row) for row in rows])
