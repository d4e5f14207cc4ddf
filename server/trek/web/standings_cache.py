"""Keeps each rating group up with the database, so that no page reads or rates all the games."""

import logging
import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trek.errors import InputError, TrekError
from trek.games.registry import GAMES
from trek.log import entrant_bots, ladder, tournaments
from trek.log.archive import LocalArchive, Query
from trek.log.database import Database, open_to_read
from trek.log.index import CHALLENGE, FINISHED, RUNNING, VOID, Listing
from trek.match.chain import BadLog
from trek.tournament.report import standstill
from trek.tournament.state import Tournament
from trek.web.catalogue import outside_options
from trek.web.game_search import fault_ref, last_ruling, table_changes
from trek.web.rating_group import (
    LADDER,
    RATINGS,
    TOURNAMENT,
    BotActivity,
    RatingGroup,
    Scope,
    bot_of,
    ladder_scope,
)
from trek.web.ruling_book import RulingBook

_POLL_SECONDS = 0.5
_log = logging.getLogger(__name__)


class StandingsCache:
    """What has been read of one database, or with `only` of one tournament in it."""

    def __init__(self, only: str | None = None) -> None:
        # Replaced rather than changed, since pages read it from other threads.
        self.groups: dict[Scope, RatingGroup] = {}
        # The rulings under which it was read. Another can change any game, so it starts afresh.
        self.book = RulingBook()
        self._table_changes: int | None = None
        # As `season_starts` gives them. A new season starts it afresh too.
        self._seasons = [0]
        self._only = only
        self._last_game: str | None = None
        self._running: list[str] = []

    def is_of(self, db: Database) -> bool:
        """False once the file has been replaced by another, or by an older copy.

        Also after a ruling or a new season, and after its tables have been rebuilt.
        """
        read_under = self.book.head, self._table_changes, self._seasons
        now = last_ruling(db), table_changes(db), entrant_bots.season_starts(db)
        if self._table_changes is not None and read_under != now:
            return False
        for group in self.groups.values():
            if read := group.tournament:
                row = tournaments.lookup(db, read.name)
                found = row and next(tournaments.links(db, row.key, read.events - 1), None)
                if not found or found[1] != read.head:
                    return False
        return self._last_game is None or LocalArchive(db).lookup(self._last_game) is not None

    def read(self, db: Database) -> None:
        """Takes in the games finished since the last call."""
        archive = LocalArchive(db)
        if self._table_changes is None:
            self.book, self._table_changes = self.book.refreshed(db), table_changes(db)
            self._seasons = entrant_bots.season_starts(db)
        for game_id in list(self._running):
            if (listing := archive.find(game_id)).game.status != RUNNING:
                self._count(db, listing)
                self._running.remove(game_id)
        for listing in archive.games(Query(tournament=self._only, after=self._last_game)):
            if listing.game.status != RUNNING:
                self._count(db, listing)
            else:
                self._running.append(listing.game.game_id)
            self._last_game = listing.game.game_id
        for row in tournaments.all_rows(db):
            if self._only in (None, row.name):
                self._follow(db, row)
        if self._only is None:
            self._follow_entrants(db)

    def find_standstills(self, db_path: Path) -> None:
        for group in self.groups.values():
            if group.tournament:
                group.standstill = standstill(group.tournament, db_path)

    def _follow_entrants(self, db: Database) -> None:
        entrants = entrant_bots.read(db)
        for scope, group in self.groups.items():
            if scope.kind == TOURNAMENT:
                continue
            retired = entrants.retired
            if entrants.current is None:
                played = self.groups.get(self._ladder(scope.name))
                retired = (
                    ladder.replaced(played.results) if played and group.stale else group.retired
                )
            if (group.entrants, group.retired) != (entrants, retired):
                group.entrants, group.retired, group.stale = entrants, retired, True

    def _ladder(self, game: str, season: int | None = None) -> Scope:
        """By default the present season's."""
        return ladder_scope(game, season or len(self._seasons), len(self._seasons))

    def _follow(self, db: Database, row: tournaments.TournamentRow) -> None:
        group = self._group(Scope(TOURNAMENT, row.name))
        if group.problem or (group.tournament and group.tournament.events >= row.events):
            return
        try:
            if group.tournament is None:
                group.tournament = Tournament(db, row.name)
            else:
                group.tournament.refresh(db)
        except BadLog as error:
            group.problem, group.stale = str(error), False
        else:
            group.results, group.stale = group.tournament.results, True

    def _count(self, db: Database, listing: Listing) -> None:
        game, seats = listing
        if game.status not in (FINISHED, VOID) or game.origin == CHALLENGE:
            return
        is_known = game.game in GAMES or Scope(RATINGS, game.game) in self.groups
        if not (is_known or outside_options(db, game.game_id, game.game)):
            return  # damaged; its own page says so
        # Read before anything changes, so that a failure leaves the game to be counted again.
        rows = LocalArchive(db).faults(game.game_id) if listing.has_faults else []
        faults = [(row.seat, fault_ref(game.game_id, row.step, row.kind)) for row in rows]
        groups = [self._group(Scope(RATINGS, game.game))]
        if game.origin == LADDER:
            season = 1
            if len(self._seasons) > 1:
                season = bisect_left(self._seasons, LocalArchive(db).key(game.game_id))
                # A new season has its page before its first game.
                self._group(self._ladder(game.game))
            groups.append(self._group(self._ladder(game.game, season)))
        if game.status == VOID:
            ruling = self.book.striking(listing)
            for group in groups:
                group.struck_by.update([ruling.number] if ruling else [])
                group.stale = True
            return
        bots, ranks = [bot_of(seat) for seat in seats], [seat.rank or 0 for seat in seats]
        for group in groups:
            group.results.add(bots, ranks, game.deal_id)
            group.stale = True
        if game.tournament:
            # Its results come from its own chain.
            groups.append(self._group(Scope(TOURNAMENT, game.tournament)))
        for bot, seat in zip(bots, seats, strict=True):
            own = [fault for at, fault in faults if at == seat.seat]
            for group in groups:
                if bot not in group.activity:
                    group.activity[bot] = BotActivity()
                group.activity[bot].add(seat, own)

    def _group(self, scope: Scope) -> RatingGroup:
        if scope not in self.groups:
            self.groups = self.groups | {scope: RatingGroup(scope, self.book)}
        return self.groups[scope]


class CacheUpdater:
    """Keeps a cache up to date, in a thread of its own."""

    def __init__(self, db_path: Path) -> None:
        self.cache = StandingsCache()
        # Set once the games that were there at the start have been read and rated.
        self.ready = threading.Event()
        self.problem: str | None = None
        self._path = db_path
        self._stopping = threading.Event()
        self._stamp: object = None

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name="cache", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join(1)

    def _run(self) -> None:
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                if self._read():
                    self.cache.find_standstills(self._path)
                    self._fit(until=time.monotonic() + _POLL_SECONDS)
            except Exception as error:
                if not isinstance(error, TrekError) and self.problem != str(error):
                    _log.exception("the viewer could not read %s", self._path)
                self.problem = str(error)
                self._stamp = None
                self.ready.set()
            else:
                self.problem = None
            self._stopping.wait(began + _POLL_SECONDS - time.monotonic())

    def _read(self) -> bool:
        """Says whether there is a database to read. Pages explain it themselves if not."""
        stamp = _stamp(self._path)
        if stamp is not None and stamp == self._stamp:
            return True
        try:
            db = open_to_read(self._path)
        except InputError:
            self._forget()
            return False
        with db:
            if not self.cache.is_of(db):
                self._forget()
            self.cache.read(db)
        self._stamp = stamp
        return True

    def _forget(self) -> None:
        self.ready.clear()
        self.cache, self._stamp = StandingsCache(), None

    def _fit(self, until: float) -> None:
        groups = list(self.cache.groups.values())[::-1]
        for group in groups:
            if group.stale and time.monotonic() >= group.rests_until:
                known = group.problem
                group.fit()
                if group.problem != known:
                    _log.error("the viewer cannot show standings: %s", group.problem)
        self.ready.set()
        for group in groups:
            while time.monotonic() < until and group.fit_past():
                pass


def _stamp(path: Path) -> object:
    """What shows that a file is as it was; None if it is missing or someone has it open."""
    real = path.resolve()
    if Path(f"{real}-wal").exists() or not real.exists():
        return None
    status = real.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
