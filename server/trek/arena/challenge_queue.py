"""Plays entrants' challenges: after tournaments, before the ladder, and on a share of the cores."""

import asyncio
import math
from collections import deque
from collections.abc import Collection, Sequence
from typing import Any

from trek.arena.challenges import Challenge
from trek.arena.remote_bot import RemoteBot
from trek.arena.scheduler import Scheduler, spare_bots
from trek.games.game import GameSpec
from trek.inputs import times
from trek.match.record import GameRecord
from trek.match.setup import deal_seed, dice_seed, run_seed, seating
from trek.table.seat import Bot
from trek.v1.game_pb2 import Clock
from trek.v1.log_pb2 import ORIGIN_CHALLENGE, Fixture, Started

# A game between two submitted bots takes two, so challenges get up to half of the cores.
_CORES_A_GAME = 4
# A game that lasts longer, as when the host has paused it, no longer holds up the next.
_LONG_SECONDS = 600

_Game = tuple[Challenge, int]


class ChallengeQueue:
    def __init__(self, scheduler: Scheduler, games: Sequence[GameSpec[Any]], clock: Clock) -> None:
        # The bots that the ladder must leave alone, and whether it must leave the cores too.
        self.wanted: set[Bot] = set()
        self.short_of_cores = False
        self._scheduler, self._clock = scheduler, clock
        self._options = {game.name: game.options() for game in games}
        self._spares = {bot.player.name: bot for bot in spare_bots()}
        # By challenger, in the order of their turns.
        self._queues: dict[str, deque[_Game]] = {}
        # By id, each game under way with the time at which it started.
        self._playing: dict[str, tuple[_Game, float]] = {}
        self._now = asyncio.get_running_loop().time
        self._rests_until = -math.inf

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, challenge: Challenge, place: int) -> None:
        self._queues.setdefault(challenge.entrant, deque()).append((challenge, place))
        self._scheduler.changed.set()

    def resume(self, started: Started) -> None:
        bots = [self._spares.get(p.name) or self._scheduler.entrant(p) for p in started.players]
        self._scheduler.resume(started, bots, self)

    def match(self, admitted: Collection[str], taken: Collection[Bot], has_cores: bool) -> None:
        """Tournaments have `taken` some bots, and unless it `has_cores` the cores as well."""
        scheduler = self._scheduler
        self.wanted, self.short_of_cores = set(), False
        recent = sum(self._now() < began + _LONG_SECONDS for _, began in self._playing.values())
        room = max(scheduler.cores // _CORES_A_GAME, 1) - recent
        for entrant in list(self._queues) if self._now() >= self._rests_until else ():
            if room <= 0 or scheduler.is_full:
                return
            if (game := self._next(entrant, admitted, taken, has_cores)) is None:
                continue
            table, room = self._table(game[0]), room - 1
            if all(map(scheduler.is_free, table)) and scheduler.has_cores_for(table):
                self._start(game, table)
            else:
                self.wanted.update(table)
                self.short_of_cores |= not scheduler.has_cores_for(table)

    def finished(self, record: GameRecord) -> None:
        _, began = self._playing.pop(record.started.game_id, (None, self._now()))
        if self._scheduler.cores < _CORES_A_GAME:  # so the share is one of time
            self._rests_until = self._now() + min(self._now() - began, _LONG_SECONDS)

    def dropped(self, setup: Started) -> None:
        if playing := self._playing.pop(setup.game_id, None):
            self.add(*playing[0])

    def has_withdrawn(self, bot: Bot) -> bool:
        return False

    def _next(
        self, entrant: str, admitted: Collection[str], taken: Collection[Bot], has_cores: bool
    ) -> _Game | None:
        """Its first game whose bots are here, busy or not."""
        queue, now_ms = self._queues[entrant], times.now_ms()
        while queue and queue[0][0].has_lapsed(now_ms):
            queue.popleft()
        if not queue:
            del self._queues[entrant]

        def is_here(bot: Bot, game: str) -> bool:
            if bot in taken or bot.player.name not in admitted:
                return False
            if isinstance(bot, RemoteBot):
                return bot.connected.is_set() and bot.can_play(self._options[game])
            return has_cores and self._scheduler.may_start(bot)

        for game in (each for each in queue if each[0].game in self._options):
            if all(is_here(bot, game[0].game) for bot in self._table(game[0])[:2]):
                return game
        return None

    def _table(self, challenge: Challenge) -> list[Bot]:
        sides = map(self._scheduler.entrant, challenge.sides)
        return [*sides, *self._spares.values()][: challenge.seats]

    def _start(self, game: _Game, table: list[Bot]) -> None:
        challenge, place = game
        queue = self._queues.pop(challenge.entrant)
        queue.remove(game)
        self._queues[challenge.entrant] = queue
        deal, rotation = divmod(place, challenge.seats)
        setup = Started(
            game=challenge.game,
            options=self._options[challenge.game],
            clock=self._clock,
            origin=ORIGIN_CHALLENGE,
            deal_seed=deal_seed(challenge.seed, Fixture(deal=deal)),
        )
        game_id, dice = challenge.game_ids[place], dice_seed(run_seed(None), Fixture())
        self._playing[game_id] = game, self._now()
        bots = seating(table, setup.deal_seed, rotation)
        self._scheduler.start(setup, dice, bots, self, game_id=game_id)
