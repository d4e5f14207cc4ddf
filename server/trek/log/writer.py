"""Appends games to the log with their indexes, leaves and tournament's notes, all or nothing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from trek.log import rulings, secrets, tournaments, tree
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.log.index import FaultRow, GameRow, Listing, SeatRow, columns, fault_rows, listing
from trek.match.chain import BadLog, Link, head
from trek.match.record import GameRecord
from trek.proof import leaves
from trek.v1.game_pb2 import ENDING_STOPPED, Result
from trek.v1.log_pb2 import Recorded, Started, TournamentEvent


def _insert(table: str, key: str, row: type[GameRow | SeatRow | FaultRow]) -> str:
    return f"INSERT INTO {table} ({key}, {columns(row)}) VALUES (?{', ?' * len(row._fields)})"


_INSERT_GAME = _insert("games", "key", GameRow)
_INSERT_SEAT = _insert("seats", "game_key", SeatRow)
_INSERT_FAULT = _insert("faults", "game_key", FaultRow)
# Each count is a statement of its own, and sqlite3 keeps 128 prepared.
_LINKS_A_STATEMENT = 32


def write_games(db: Database, records: Iterable[GameRecord]) -> None:
    """Raises StorageError and stores nothing if any fails, as a fixture played twice does."""
    recorded: dict[str, list[TournamentEvent]] = {}
    finished = []
    with db.transaction():
        ruled = rulings.read(db)
        for record in records:
            _write(db, record, ruled)
            started = record.started
            if record.result is not None:
                finished.append(leaves.game(started.game_id, head(record.links)))
                if started.tournament:
                    note = recorded_of(started, head(record.links), record.result)
                    notes = recorded.setdefault(started.tournament, [])
                    notes.append(TournamentEvent(recorded=note))
        tree.append(db, finished)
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


def recorded_of(started: Started, final_hash: bytes, result: Result) -> Recorded:
    """What a tournament's chain, or a ruling, says of a finished game."""
    return Recorded(
        fixture=started.fixture,
        game_id=started.game_id,
        head=final_hash,
        players=[player.name for player in started.players],
        ranks=[] if result.ending == ENDING_STOPPED else result.ranks,
    )


def _write(db: Database, record: GameRecord, ruled: rulings.Rulings) -> None:
    game_id = record.started.game_id
    if record.first == 0:
        key = write_index(db, None, record, ruled)
    else:
        key = LocalArchive(db).key(game_id)
        if record.result is not None:
            write_index(db, key, record, ruled)
            secrets.forget_game(db, game_id)
    _insert_links(db, key, record.links, record.first)
    if record.result is None:
        secrets.keep_game(db, record)
    _insert_all(db, "INSERT INTO bot_logs VALUES (?, ?, ?, ?)", key, record.outputs)


def write_index(db: Database, key: int | None, record: GameRecord, ruled: rulings.Rulings) -> int:
    """Writes a game's readable rows, in place of those under `key`, or with None as a new game."""
    if key is not None:
        db.sql.execute("DELETE FROM games WHERE key = ?", [key])
        db.sql.execute("DELETE FROM seats WHERE game_key = ?", [key])
        db.sql.execute("DELETE FROM faults WHERE game_key = ?", [key])
    game = ruled.applied(listing(record))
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
    """Many rows to a statement take less time than `executemany`."""
    for at in range(0, len(links), _LINKS_A_STATEMENT):
        some = links[at : at + _LINKS_A_STATEMENT]
        values: list[object] = []
        for seq, (data, digest) in enumerate(some, first + at):
            # sqlite3 binds a bytearray at once, but first looks for an adapter for bytes.
            values += key, seq, bytearray(data), bytearray(digest)
        rows = ", ".join(["(?, ?, ?, ?)"] * len(some))
        db.sql.execute(f"INSERT INTO events (game_key, seq, data, hash) VALUES {rows}", values)


def _insert_all(db: Database, insert: str, key: int, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        db.sql.executemany(insert, [(key, *row) for row in rows])
