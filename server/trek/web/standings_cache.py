"""Keeps every pool up with the database, so that no page has to read or rate all the games."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trek.errors import InputError, TrekError
from trek.games.registry import GAMES
from trek.log import tournaments
from trek.log.archive import LocalArchive, Query
from trek.log.database import Database, open_to_read
from trek.log.index import FINISHED, Listing
from trek.match.chain import BadLog
from trek.tournament.state import Tournament
from trek.web.rating_group import LADDER, RATINGS, TOURNAMENT, Conduct, Pool, Scope, Slip, bot_of

_POLL_SECONDS = 0.5
_log = logging.getLogger(__name__)


class Ledger:
    """What has been read of one database, or with `only` of one tournament in it."""

    def __init__(self, only: str | None = None) -> None:
        # Replaced rather than changed, since pages read it from other threads.
        self.pools: dict[Scope, Pool] = {}
        self._only = only
        self._last_game: str | None = None
        self._running: list[str] = []

    def is_of(self, db: Database) -> bool:
        """False once the file has been replaced by another, or by an older copy."""
        game = db.sql.execute("SELECT 1 FROM games WHERE game_id = ?", [self._last_game]).fetchone()
        link = "SELECT hash FROM tournament_events WHERE tournament_key = ? AND seq = ?"
        for pool in self.pools.values():
            if read := pool.tournament:
                row = tournaments.lookup(db, read.name)
                found = row and db.sql.execute(link, [row.key, read.events - 1]).fetchone()
                if found != (read.head,):
                    return False
        return self._last_game is None or game is not None

    def read(self, db: Database) -> None:
        """Takes in the games finished since the last call."""
        archive = LocalArchive(db)
        for game_id in list(self._running):
            if (listing := archive.find(game_id)).game.status == FINISHED:
                self._count(db, listing)
                self._running.remove(game_id)
        for listing in archive.games(Query(tournament=self._only, after=self._last_game)):
            if listing.game.status == FINISHED:
                self._count(db, listing)
            else:
                self._running.append(listing.game.game_id)
            self._last_game = listing.game.game_id
        for row in tournaments.all_rows(db):
            if self._only in (None, row.name):
                self._follow(db, row)

    def _follow(self, db: Database, row: tournaments.TournamentRow) -> None:
        pool = self._pool(Scope(TOURNAMENT, row.name))
        if pool.problem or (pool.tournament and pool.tournament.events >= row.events):
            return
        try:
            if pool.tournament is None:
                pool.tournament = Tournament(db, row.name)
            else:
                pool.tournament.refresh(db)
        except BadLog as error:
            pool.problem, pool.stale = str(error), False
        else:
            pool.results, pool.stale = pool.tournament.results, True

    def _count(self, db: Database, listing: Listing) -> None:
        game, seats = listing
        if len(seats) < 2 or game.game not in GAMES:
            return  # damaged; its own page says so
        # Read before anything changes, so that a failure leaves the game to be counted again.
        faults = [_slips(db, game.game_id, seat.seat) if seat.faults else [] for seat in seats]
        pools = [self._pool(Scope(RATINGS, game.game))]
        if game.origin == LADDER:
            pools.append(self._pool(Scope(LADDER, game.game)))
        bots, ranks = [bot_of(seat) for seat in seats], [seat.rank or 0 for seat in seats]
        for pool in pools:
            pool.results.add(bots, ranks, game.deal_id)
            pool.stale = True
        if game.tournament:
            # Its results come from its own chain.
            pools.append(self._pool(Scope(TOURNAMENT, game.tournament)))
        for bot, seat, slips in zip(bots, seats, faults, strict=True):
            for pool in pools:
                if bot not in pool.conduct:
                    pool.conduct[bot] = Conduct()
                pool.conduct[bot].add(seat, slips)

    def _pool(self, scope: Scope) -> Pool:
        if scope not in self.pools:
            self.pools = self.pools | {scope: Pool(scope)}
        return self.pools[scope]


def _slips(db: Database, game_id: str, seat: int) -> list[Slip]:
    query = (
        "SELECT step, kind FROM games JOIN faults ON game_key = key"
        " WHERE game_id = ? AND seat = ? ORDER BY step"
    )
    return [Slip(game_id, *row) for row in db.sql.execute(query, [game_id, seat])]


class Keeper:
    """Runs a ledger in a thread of its own."""

    def __init__(self, db_path: Path) -> None:
        self.ledger = Ledger()
        # Set once the games that were there at the start have been read and rated.
        self.ready = threading.Event()
        self.problem: str | None = None
        self._path = db_path
        self._stopping = threading.Event()
        self._stamp: object = None

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name="ledger", daemon=True)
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
            if not self.ledger.is_of(db):
                self._forget()
            self.ledger.read(db)
        self._stamp = stamp
        return True

    def _forget(self) -> None:
        self.ready.clear()
        self.ledger, self._stamp = Ledger(), None

    def _fit(self, until: float) -> None:
        pools = list(self.ledger.pools.values())[::-1]
        for pool in pools:
            if pool.stale and time.monotonic() >= pool.rests_until:
                pool.fit()
        self.ready.set()
        for pool in pools:
            while time.monotonic() < until and pool.fit_past():
                pass


def _stamp(path: Path) -> object:
    """What shows that a file is as it was; None if it is missing or someone has it open."""
    real = path.resolve()
    if Path(f"{real}-wal").exists() or not real.exists():
        return None
    status = real.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
