"""Entrants' challenges as they are stored. How each stands is read from its games."""

import secrets
from typing import NamedTuple

from trek.errors import InputError
from trek.inputs.text import plural
from trek.inputs.times import DAY_MS
from trek.log import rulings
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.log.index import DRAWN, FINISHED, LOST, WON, Listing
from trek.log.wire import LAPSED, QUEUED
from trek.match.setup import new_game_id
from trek.v1 import contest_pb2 as pb
from trek.v1.game_pb2 import Player

_LISTED = 50


class Challenge(NamedTuple):
    number: int
    entrant: str
    version: str
    opponent: str
    opponent_version: str
    game: str
    time_ms: int
    seats: int
    games: str
    # Of its deals. The dice are drawn as each game starts.
    seed: bytes

    @property
    def game_ids(self) -> list[str]:
        return self.games.split()

    @property
    def sides(self) -> tuple[Player, Player]:
        return (
            Player(name=self.entrant, version=self.version),
            Player(name=self.opponent, version=self.opponent_version),
        )

    def has_lapsed(self, now_ms: int) -> bool:
        return now_ms > self.time_ms + DAY_MS


def add(
    db: Database,
    own: Player,
    other: Player,
    game: str,
    seats: int,
    deals: int,
    now_ms: int,
    quota: int,
) -> Challenge:
    with db.transaction():
        if deals * seats > (left := games_left(db, own.name, now_ms, quota)):
            raise InputError(
                f"that takes {plural(deals * seats, 'game')}, and you have {left:,} left of the "
                f"{quota:,} that an entrant may ask for in 24 hours"
            )
        sides = own.name, own.version, other.name, other.version
        games = " ".join(new_game_id() for _ in range(deals * seats))
        values = *sides, game, now_ms, seats, games, secrets.token_bytes(32)
        added = db.sql.execute(f"INSERT INTO challenges VALUES (NULL{', ?' * len(values)})", values)
    return Challenge(added.lastrowid or 0, *values)


def games_left(db: Database, entrant: str, now_ms: int, quota: int) -> int:
    recent = _where(db, "entrant = ? AND time_ms > ?", entrant, now_ms - DAY_MS)
    return max(quota - sum(len(each.game_ids) for each in recent), 0)


def unplayed(db: Database, now_ms: int) -> list[tuple[Challenge, int]]:
    """Each game that is yet to start, by its place in its challenge. Oldest first."""
    archive = LocalArchive(db)
    return [
        (challenge, place)
        for challenge in reversed(_where(db, "time_ms >= ?", now_ms - DAY_MS))
        for place, game_id in enumerate(challenge.game_ids)
        if archive.lookup(game_id) is None
    ]


def latest(db: Database, entrant: str | None, number: int) -> list[Challenge]:
    """Newest first: those by or of an entrant, or with None all. `number` picks one, unless 0."""
    whose = "? IS NULL" if entrant is None else "? IN (entrant, opponent)"
    return _where(db, f"{whose} AND ? IN (0, number)", entrant, number, limit=_LISTED)


def listed(db: Database, challenge: Challenge, now_ms: int) -> pb.Challenge:
    archive, shown = LocalArchive(db), rulings.read(db).shown
    message = pb.Challenge(
        number=challenge.number,
        entrant=shown(challenge.entrant),
        version=challenge.version,
        opponent=shown(challenge.opponent),
        opponent_version=challenge.opponent_version,
        game=challenge.game,
        time_ms=challenge.time_ms,
    )
    for game_id in challenge.game_ids:
        game = message.games.add(game_id=game_id)
        if listing := archive.lookup(game_id):
            game.status, game.result = listing.game.status, _result(listing, message)
        else:
            game.status = LAPSED if challenge.has_lapsed(now_ms) else QUEUED
    return message


def _result(listing: Listing, challenge: pb.Challenge) -> str:
    if listing.game.status != FINISHED:
        return ""
    ranks = {(seat.name, seat.version or ""): seat.rank or 0 for seat in listing.seats}
    own = ranks[challenge.entrant, challenge.version]
    other = ranks[challenge.opponent, challenge.opponent_version]
    return WON if own < other else DRAWN if own == other else LOST


def _where(db: Database, condition: str, *values: object, limit: int = -1) -> list[Challenge]:
    query = f"SELECT * FROM challenges WHERE {condition} ORDER BY number DESC LIMIT {limit}"
    return list(map(Challenge._make, db.sql.execute(query, values)))
