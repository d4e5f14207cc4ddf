"""What the arena's calls read from the database. All of it runs on the store's reader thread."""

from collections import OrderedDict
from itertools import islice

from trek.arena import registration
from trek.errors import InputError
from trek.inputs.text import quoted
from trek.log import tournaments
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.log.ratings import RatingRow
from trek.match.chain import Link
from trek.match.record import Output
from trek.tournament.state import Tournament
from trek.v1.arena_pb2 import GetTournamentResponse, WatchRequest, WatchResponse

_EVENTS_A_PAGE = 256
_EVENTS_SCANNED = 20_000
_PAGE_BYTES = 256 * 1024
_LINKS_A_PAGE = 2000
_TOURNAMENTS_KEPT = 8


def own_outputs(db: Database, game_id: str, entrant: str) -> list[Output]:
    """A house bot or a local run's bot may bear an entrant's name, and is still not theirs."""
    archive = LocalArchive(db)
    archive.key(game_id)
    game, seats = archive.find(game_id)
    in_arena = game.origin == "ladder" or game.tournament in registration.owned(db)
    own = [seat.seat for seat in seats if seat.name == entrant and in_arena]
    if not own:
        raise InputError(
            f"{quoted(entrant)} did not play in game {game_id}, so its logs are private; "
            "`trekctl games --bot NAME --server` lists yours"
        )
    return [output for output in archive.outputs(game_id) if output.seat in own]


def tournament_links(db: Database, name: str, first: int) -> list[Link]:
    page, size = [], 0
    for link in islice(tournaments.links(db, tournaments.find(db, name).key, first), _LINKS_A_PAGE):
        page.append(link)
        if (size := size + len(link[0])) > _PAGE_BYTES:
            break
    return page


class Feed:
    """A watcher's place in the events. It holds no queue, so a slow watcher costs nothing."""

    def __init__(self, db: Database, request: WatchRequest) -> None:
        self.caught_up = self.over = False
        self._condition, self._values = "", list[object]()
        self._game_key: int | None = None
        last = _last_position(db)
        if request.after > last:
            raise InputError(f"there is no position {request.after}; the latest is {last}")
        self._position = request.after if request.HasField("after") or request.game_id else last
        if request.game_id:
            self._game_key = LocalArchive(db).key(request.game_id)
            self._condition, self._values = "AND game_key = ?", [self._game_key]
        elif request.tournament:
            name = registration.tournament_name(db, request.tournament)
            self._condition, self._values = "AND tournament = ?", [name]

    def next_page(self, db: Database) -> WatchResponse:
        page, size = WatchResponse(), 0
        with db.snapshot():
            last = _last_position(db)
            # One game's events are found by their own index.
            end = last if self._game_key else min(last, self._position + _EVENTS_SCANNED)
            rows = db.sql.execute(
                "SELECT position, game_id, seq, CAST(data AS BLOB), CAST(hash AS BLOB)"
                " FROM events CROSS JOIN games ON key = game_key"
                f" WHERE position > ? AND position <= ? {self._condition}"
                f" ORDER BY {'seq' if self._game_key else 'position'} LIMIT ?",
                [self._position, end, *self._values, _EVENTS_A_PAGE],
            ).fetchall()
            status = "SELECT 1 FROM games WHERE key = ? AND status = 'finished'"
            finished = db.sql.execute(status, [self._game_key]).fetchone()
        for position, game_id, seq, data, hash in rows:
            watched = page.events.add(position=position, game_id=game_id, seq=seq, hash=hash)
            watched.event.ParseFromString(data)
            size += len(data)
            if size > _PAGE_BYTES or len(page.events) == _EVENTS_A_PAGE:
                end = position
                break
        page.position = self._position = end
        self.caught_up = end == last
        self.over = self.caught_up and finished is not None
        return page


class TournamentCache:
    """Keeps the tournaments last asked for, so that following one reads only what is new."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, Tournament] = OrderedDict()
        self._standings: dict[str, tuple[bytes, list[RatingRow]]] = {}

    def show(self, db: Database, name: str, standings: bool) -> GetTournamentResponse:
        name = registration.tournament_name(db, name)
        tournament = self._kept.pop(name, None) or Tournament(db, name)
        tournament.refresh(db)
        self._kept[name] = tournament
        if len(self._kept) > _TOURNAMENTS_KEPT:
            self._standings.pop(self._kept.popitem(last=False)[0], None)
        played, total = tournament.progress()
        shown = GetTournamentResponse(
            settings=tournament.settings, status=tournament.status, played=played, total=total
        )
        if standings:
            if name not in self._standings or self._standings[name][0] != tournament.head:
                self._standings[name] = tournament.head, tournament.standings()
            for row in self._standings[name][1]:
                shown.standings.add(**row._asdict())
        return shown


def _last_position(db: Database) -> int:
    return int(db.sql.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()[0])
