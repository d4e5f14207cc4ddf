"""Reads the games that pages list or play."""

from collections.abc import Sequence
from typing import NamedTuple

from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.log.index import FINISHED, RUNNING, GameRow, Listing
from trek.match.chain import BadLog, Link
from trek.v1.log_pb2 import LogEvent, Started
from trek.web.frames import Json, finished_replay, running_replay
from trek.web.game_search import Filters, GameSearch

LATEST_GAMES = 8
# With nothing new, a projector goes round so many of the latest games.
ROTATION = 20
_RUNNING_GAMES = 12


class RecentGames(NamedTuple):
    """The latest that have finished, and the latest of the `running_count` that have not."""

    latest: Sequence[Listing]
    running: Sequence[Listing] = ()
    running_count: int = 0


def recent_games(db: Database, filters: Filters) -> RecentGames:
    running = GameSearch(db, {**filters, "status": RUNNING})
    with db.snapshot():
        latest = GameSearch(db, {**filters, "status": FINISHED}).latest(LATEST_GAMES)
        return RecentGames(latest, running.latest(_RUNNING_GAMES), running.count())


class StoredGame(NamedTuple):
    """A game's row and its events, read at one moment."""

    row: GameRow
    links: list[Link]

    def replay(self, first: int = 0) -> Json:
        """Of a running game, from event `first` on; else all of it. Raises BadLog."""
        if self.row.status != FINISHED:
            return running_replay(self.links, first)
        replay = finished_replay(self.links)
        if (replay["game_id"], replay["receipt"]) != (self.row.game_id, self.row.head):
            raise BadLog(len(self.links) - 1, "its hash is not the one that the games table holds")
        return replay


def read_game(db: Database, prefix: str) -> StoredGame:
    """Raises InputError for an unknown game, and BadLog if an event is missing."""
    archive = LocalArchive(db)
    with db.snapshot():
        row = archive.find(prefix).game
        return StoredGame(row, archive.links(row.game_id))


def started_of(links: list[Link]) -> Started:
    """Of a log that has been checked."""
    return LogEvent.FromString(links[0][0]).started
