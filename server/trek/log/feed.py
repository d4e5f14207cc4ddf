"""The events of all games in the order stored, a page at a time, for those who watch."""

from trek.errors import InputError
from trek.log import tournaments
from trek.log.archive import LocalArchive, last_position
from trek.log.database import Database
from trek.v1.arena_pb2 import WatchRequest, WatchResponse

PAGE_BYTES = 256 * 1024
_EVENTS_A_PAGE = 256
_EVENTS_SCANNED = 20_000


class Feed:
    """A watcher's place in the events. It holds no queue, so a slow watcher costs nothing."""

    def __init__(self, db: Database, request: WatchRequest) -> None:
        self.caught_up = self.over = False
        self._condition, self._values = "", list[object]()
        self._game_key: int | None = None
        last = last_position(db)
        if request.after > last:
            raise InputError(f"there is no position {request.after}; the latest is {last}")
        self._position = request.after if request.HasField("after") or request.game_id else last
        if request.game_id:
            self._game_key = LocalArchive(db).key(request.game_id)
            self._condition, self._values = "AND game_key = ?", [self._game_key]
        elif request.tournament:
            name = tournaments.find_typed(db, request.tournament).name
            self._condition, self._values = "AND tournament = ?", [name]

    def next_page(self, db: Database) -> WatchResponse:
        page, size = WatchResponse(), 0
        with db.snapshot():
            last = last_position(db)
            # One game's events are found by their own index.
            end = last if self._game_key else min(last, self._position + _EVENTS_SCANNED)
            rows = db.sql.execute(
                "SELECT position, game_id, seq, CAST(data AS BLOB), CAST(hash AS BLOB)"
                " FROM events CROSS JOIN games ON key = game_key"
                f" WHERE position > ? AND position <= ? {self._condition}"
                f" ORDER BY {'seq' if self._game_key else 'position'} LIMIT ?",
                [self._position, end, *self._values, _EVENTS_A_PAGE],
            ).fetchall()
            status = "SELECT 1 FROM games WHERE key = ? AND status != 'running'"
            finished = db.sql.execute(status, [self._game_key]).fetchone()
        for position, game_id, seq, data, hash in rows:
            watched = page.events.add(position=position, game_id=game_id, seq=seq, hash=hash)
            watched.event.ParseFromString(data)
            size += len(data)
            if size > PAGE_BYTES or len(page.events) == _EVENTS_A_PAGE:
                end = position
                break
        page.position = self._position = end
        self.caught_up = end == last
        self.over = self.caught_up and finished is not None
        return page
