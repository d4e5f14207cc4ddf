"""Reads the games that pages list or play."""

from collections.abc import Mapping
from typing import NamedTuple

from trek.log.archive import LocalArchive, Query
from trek.log.database import Database
from trek.log.index import FINISHED, GameRow, Listing
from trek.match.chain import BadLog, Link
from trek.v1.log_pb2 import LogEvent, Started
from trek.web.frames import Json, finished_replay, running_replay

FILTERS = ("game", "tournament", "bot", "origin", "status")
Filters = Mapping[str, str | None]


def find_games(
    db: Database, filters: Filters, limit: int, after: str | None = None, newest_first: bool = True
) -> list[Listing]:
    game, tournament, bot, origin, status = map(filters.get, FILTERS)
    query = Query(game, tournament, bot, origin, status, newest_first, after, limit)
    return list(LocalArchive(db).games(query))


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
