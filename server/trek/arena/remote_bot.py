"""An entrant's own connection as a bot."""

import asyncio
import logging
import math
import sqlite3
from collections.abc import Callable
from contextlib import suppress

from trek.errors import TrekError
from trek.log import tree
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.log.index import FINISHED, RUNNING, STOPPED, VOID
from trek.match.chain import head, unchain
from trek.match.replay import public_events
from trek.proof import leaves
from trek.reporting import ignore
from trek.seats.stream import Stream, StreamBot
from trek.table.clock import slow_clock
from trek.table.seat import TOO_OLD, AnswerSink, BrokenBot, Seat
from trek.v1.game_pb2 import FAULT_KIND_ABSENT, Player
from trek.v1.log_pb2 import LogEvent
from trek.v1.play_pb2 import (
    REFUSAL_KIND_OUTSIDE_GAMES,
    GameEnd,
    GameStart,
    Hello,
    HostMessage,
    Refusal,
)

MAX_GAMES_AT_ONCE = 64
_CROWD_SECONDS = 5
_LOOK_SECONDS = 0.01

logger = logging.getLogger("trek")


class AbsenceWait:
    """How long entrants are waited for, on the fair clock.

    A busy host may be slow to let a crowd in after a start, which is no fault of those at the back,
    so nobody is given up on while newcomers still arrive.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.crowd_until = -math.inf
        self._seen: set[str] = set()
        self._clock = slow_clock()
        self._last_deadline = -math.inf

    def now(self) -> float:
        return self._clock.now()

    def deadline(self, seconds: float) -> float:
        """The clock runs only while it has an alarm, so one is kept for the last deadline."""
        deadline = self._clock.start() + seconds
        self._last_deadline = max(self._last_deadline, deadline)
        self._clock.set(ignore, self._last_deadline)
        return deadline

    def arrived(self, name: str) -> None:
        if name not in self._seen:
            self._seen.add(name)
            self.crowd_until = self.deadline(min(self.seconds, _CROWD_SECONDS))


class RemoteBot(StreamBot):
    remote = True
    absence = FAULT_KIND_ABSENT

    def __init__(
        self, name: str, db: Database, wait: AbsenceWait, moved: Callable[["RemoteBot"], None]
    ) -> None:
        """It is waited for each time it is missed. `moved` hears it come and go."""
        super().__init__(Player(name=name), MAX_GAMES_AT_ONCE)
        self.revoked = False
        # The running games in which it has a seat, set or not.
        self.booked: set[str] = set()
        self._archive, self._wait, self._moved = LocalArchive(db), wait, moved
        self._awaited_until = wait.deadline(wait.seconds)
        # Games that it came back for or that broke off, and in which it has not been seated since.
        self._claimed: set[str] = set()

    @property
    def absent(self) -> bool:
        """Whether it is away and no longer waited for."""
        return self.overdue and not self.connected.is_set()

    @property
    def overdue(self) -> bool:
        return self.revoked or self._wait.now() >= self._deadline()

    def warn_if_too_old(self) -> None:
        """For when the arena plays an outside game."""
        if not self.outside_games:
            reason = f"this arena plays a game in which the bot cannot be seated: {TOO_OLD}"
            self.send(HostMessage(refusal=Refusal(kind=REFUSAL_KIND_OUTSIDE_GAMES, reason=reason)))
            logger.warning("the client of %r is too old for an outside game", self.player.name)

    def restart_wait(self) -> None:
        """Starts the wait anew."""
        self._awaited_until = self._wait.deadline(self._wait.seconds)

    async def ready(self) -> None:
        while not self.connected.is_set():
            if self.absent:
                raise BrokenBot("the entrant was not connected")
            with suppress(TimeoutError):
                async with asyncio.timeout(max(self._deadline() - self._wait.now(), _LOOK_SECONDS)):
                    await self.connected.wait()

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        self._claimed.discard(start.game_id)
        return super().sit(start, sink)

    def release(self, game_id: str) -> None:
        """A booked game is over. If it was played out without this bot, the bot is told."""
        self.booked.discard(game_id)
        if game_id in self._claimed:
            self._claimed.remove(game_id)
            if end := self.missed_end(game_id):
                self.send(HostMessage(end=end))

    def expects(self, game_id: str) -> bool:
        """Also in a game left for the next start: a bot that forgot it could not reveal there."""
        return game_id in self.booked or self._sits_in(game_id, RUNNING)

    def missed_end(self, game_id: str) -> GameEnd | None:
        if not self._sits_in(game_id, FINISHED, STOPPED, VOID):
            return None
        try:
            links = self._archive.links(game_id)
            log = unchain(links, LogEvent)
        except TrekError:
            return None
        if not self.can_play(log[0].started.options):
            return None
        events = [event for logged in log for event in public_events(logged)]
        end = GameEnd(game_id=game_id, result=log[-1].ended.result, events=events, head=head(links))
        return self._signed(end)

    def attach(self, stream: Stream, hello: Hello) -> None:
        self._claimed = self.booked.intersection(hello.game_ids) - self.seats.keys()
        self.revoked = False
        self._wait.arrived(self.player.name)
        super().attach(stream, hello)
        self._moved(self)

    def detach(self, stream: Stream) -> None:
        was_connected = self.connected.is_set()
        super().detach(stream)
        if was_connected and not self.connected.is_set():
            self.restart_wait()
            self._moved(self)

    def leave(self, game_id: str, end: GameEnd | None) -> None:
        super().leave(game_id, end and self._signed(end))
        self._ends.clear()  # the log has them
        if end is None:
            self._claimed.add(game_id)

    def _signed(self, end: GameEnd) -> GameEnd:
        try:
            leaf = leaves.game(end.game_id, end.head)
            end.signed_receipt = str(tree.receipt(self._archive.db, leaf))
        except (TrekError, sqlite3.Error) as error:
            logger.error("game %s ends with no signed receipt: %s", end.game_id, error)
        return end

    def _sits_in(self, game_id: str, *statuses: str) -> bool:
        game, seats = self._archive.lookup(game_id) or (None, [])
        shown = self._archive.rulings().shown(self.player.name)
        named = any(seat.name == shown for seat in seats)
        return game is not None and game.status in statuses and named

    def _deadline(self) -> float:
        return max(self._awaited_until, self._wait.crowd_until)
