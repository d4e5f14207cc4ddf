"""An entrant's own connection as a bot, and the stand-in for one that has not come."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from trek.errors import TrekError
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.match.chain import head, unchain
from trek.match.replay import public_events
from trek.seats.seat import Bot, BrokenBot, Desk, Seat
from trek.seats.stream import Line, StreamBot
from trek.v1.game_pb2 import FAULT_KIND_ABSENT, Player
from trek.v1.log_pb2 import LogEvent
from trek.v1.play_pb2 import GameEnd, GameStart, Hello, HostMessage

MAX_GAMES_AT_ONCE = 64


class RemoteBot(StreamBot):
    remote = True
    absence = FAULT_KIND_ABSENT

    def __init__(
        self, name: str, db: Database, wait: float, moved: Callable[["RemoteBot"], None]
    ) -> None:
        """It is waited for `wait` seconds each time it is missed. `moved` hears it come and go."""
        super().__init__(Player(name=name), MAX_GAMES_AT_ONCE)
        self.revoked = False
        # The running games in which it has a seat, set or not.
        self.booked: set[str] = set()
        self._db, self._wait, self._moved = db, wait, moved
        self._now = asyncio.get_running_loop().time
        self._awaited_until = self._now() + wait
        # Games that it came back for, and in which it has not been seated since.
        self._claimed: set[str] = set()

    @property
    def absent(self) -> bool:
        """Whether it is away and no longer waited for."""
        overdue = self.revoked or self._now() >= self._awaited_until
        return overdue and not self.connected.is_set()

    def summon(self) -> None:
        """Starts the wait anew."""
        self._awaited_until = self._now() + self._wait

    async def ready(self) -> None:
        while not self.connected.is_set():
            if self.absent:
                raise BrokenBot("the entrant was not connected")
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._awaited_until):
                    await self.connected.wait()

    def sit(self, start: GameStart, desk: Desk) -> Seat:
        self._claimed.discard(start.game_id)
        return super().sit(start, desk)

    def release(self, game_id: str) -> None:
        """A booked game is over. If it was played out without this bot, the bot is told."""
        self.booked.discard(game_id)
        if game_id in self._claimed:
            self._claimed.remove(game_id)
            if end := self.missed_end(game_id):
                self.send(HostMessage(end=end))

    def expects(self, game_id: str) -> bool:
        return game_id in self.booked

    def missed_end(self, game_id: str) -> GameEnd | None:
        seated = self._db.sql.execute(
            "SELECT key FROM games JOIN seats ON game_key = key"
            " WHERE game_id = ? AND status = 'finished' AND name = ?",
            [game_id, self.player.name],
        ).fetchone()
        if seated is None:
            return None
        try:
            links = LocalArchive(self._db).links_by_key(seated[0])
            log = unchain(links, LogEvent)
        except TrekError:
            return None
        events = [event for logged in log for event in public_events(logged)]
        return GameEnd(
            game_id=game_id, result=log[-1].ended.result, events=events, head=head(links)
        )

    def attach(self, line: Line, hello: Hello) -> None:
        self._claimed = self.booked.intersection(hello.game_ids) - self.seats.keys()
        self.revoked = False
        super().attach(line, hello)
        self._moved(self)

    def detach(self, line: Line) -> None:
        was_connected = self.connected.is_set()
        super().detach(line)
        if was_connected and not self.connected.is_set():
            self.summon()
            self._moved(self)

    def leave(self, game_id: str, end: GameEnd | None) -> None:
        super().leave(game_id, end)
        self._ends.clear()  # the log has them


class Absentee(Bot):
    """Forfeits at once, however many games it is given."""

    capacity = 1_000_000
    absence = FAULT_KIND_ABSENT

    async def ready(self) -> None:
        raise BrokenBot("the bot was not at the table")

    def sit(self, start: GameStart, desk: Desk) -> Seat:
        raise AssertionError("a bot that is never ready is never seated")
