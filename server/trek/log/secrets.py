"""The private table: seeds not yet revealed, actions not yet shown, and local bots' commands.

Only code that runs games reads it. No export, query call or page may.
"""

from trek.log.database import Database, StorageError
from trek.match.record import GameRecord, GameSecrets
from trek.v1.log_pb2 import Resolved


def keep_game(db: Database, record: GameRecord) -> None:
    owner = f"game {record.started.game_id}"
    if record.first == 0:
        _put(db, owner, "seed", record.dice_seed)
    else:
        # Written even when there are none, so that an earlier step's are never taken for these.
        packed = Resolved()
        for seat, (action, salt) in record.openings.items():
            packed.answers.add(seat=seat, action=action, salt=salt)
        _put(db, owner, "openings", packed.SerializeToString())
    if step := record.secret_step:
        _put(db, owner, f"step {step.step}", step.SerializeToString())


def of_game(db: Database, game_id: str) -> GameSecrets:
    owner = f"game {game_id}"
    packed = Resolved.FromString(_get(db, owner, "openings") or b"")
    openings = {answer.seat: (answer.action, answer.salt) for answer in packed.answers}
    steps: list[Resolved] = []
    while (step := _get(db, owner, f"step {len(steps)}")) is not None:
        steps.append(Resolved.FromString(step))
    return GameSecrets(_seed(db, owner), openings, steps)


def holds_game(db: Database, game_id: str) -> bool:
    """Whether the game is running, going by its secrets alone."""
    query = "SELECT 1 FROM secrets WHERE owner = ?"
    return db.sql.execute(query, [f"game {game_id}"]).fetchone() is not None


def forget_game(db: Database, game_id: str) -> None:
    db.sql.execute("DELETE FROM secrets WHERE owner = ?", [f"game {game_id}"])


def keep_tournament_seed(db: Database, name: str, seed: bytes) -> None:
    _put(db, f"tournament {name}", "seed", seed)


def tournament_seed(db: Database, name: str) -> bytes:
    return _seed(db, f"tournament {name}")


def keep_entry(db: Database, tournament: str, entry: int, details: bytes) -> None:
    _put(db, f"tournament {tournament}", f"entry {entry}", details)


def of_entry(db: Database, tournament: str, entry: int) -> bytes | None:
    return _get(db, f"tournament {tournament}", f"entry {entry}")


def _seed(db: Database, owner: str) -> bytes:
    seed = _get(db, owner, "seed")
    if seed is None:
        raise StorageError(f"{db.path}: the secret seed of {owner} is gone, so it cannot go on")
    return seed


def _put(db: Database, owner: str, name: str, value: bytes) -> None:
    db.sql.execute("REPLACE INTO secrets VALUES (?, ?, ?)", [owner, name, value])


def _get(db: Database, owner: str, name: str) -> bytes | None:
    query = "SELECT value FROM secrets WHERE owner = ? AND name = ?"
    row = db.sql.execute(query, [owner, name]).fetchone()
    return row[0] if row else None
